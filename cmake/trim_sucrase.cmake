# Run in the folder of sucrase's modules. Each program of code mode loads them, and these three
# changes halve the time that takes.
file(READ parser/util/identifier.js text)
string(REGEX REPLACE "for \\(let i = 128; i < 65536; i\\+\\+\\) {[^}]*}" "IS_IDENTIFIER_CHAR.fill(1, 128);" text "${text}")
file(WRITE parser/util/identifier.js "${text}")
file(WRITE Options.js "export function validateOptions() {}\n")
file(WRITE computeSourceMap.js "export default function () {}\n")
