#include "frontends/headless/task_text.hpp"

#include <unistd.h>

#include <cerrno>

#include "async/event_loop.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/exit_code.hpp"
#include "io/descriptor.hpp"

namespace rein {
namespace {

/// About twice what the largest context window holds.
constexpr std::size_t kLargestInput = 8U << 20U;

Task<Result<std::string>> piped_input(Stop stop) {
  const Timer reminder(std::chrono::seconds(1), [] {
    report({.message = "Waiting for stdin to end. If nothing is being piped in, pass --no-stdin."});
  });
  std::string input;
  while (input.size() <= kLargestInput) {
    const auto bytes = co_await read_some(STDIN_FILENO, stop);
    if (stop.requested() && stop.cause().kind == StopCause::kTimeout) {
      co_return fail(
          kOutOfTime,
          "--max-time ran out while waiting for stdin to end. Close it, or pass --no-stdin.");
    }
    if (stop.requested()) co_return fail(kAborted, "{}", stop.cause().reason);
    // nohup leaves a stdin that is not open for reading.
    if (bytes ? bytes->empty() : bytes.error() == EBADF) co_return input;
    if (!bytes)
      co_return fail(kBadConfig, "stdin cannot be read: {}. Pass --no-stdin to do without it.",
                     errno_text(bytes.error()));
    input += *bytes;
  }
  co_return fail(
      kBadConfig,
      "The piped input is over {} MiB. Save it to a file, and name that file in the task.",
      kLargestInput >> 20U);
}

}  // namespace

Task<Result<std::string>> task_text(std::string argument, bool reads_stdin, Stop stop) {
  const auto piped =
      reads_stdin && !::isatty(STDIN_FILENO) ? co_await piped_input(std::move(stop)) : "";
  if (!piped) co_return piped;
  std::string_view input = *piped;
  if (input.starts_with(kByteOrderMark)) input.remove_prefix(kByteOrderMark.size());
  if (input.contains('\0')) {
    co_return fail(kBadConfig,
                   "The piped input has NUL bytes, so it is binary or UTF-16. Convert it to UTF-8, "
                   "or save it to a file and name that file in the task.");
  }
  if (!is_utf8(input))
    report({.message =
                "The piped input is not all UTF-8. The model gets \uFFFD for each other byte."});
  if (trimmed(input).empty()) input = {};
  if (trimmed(argument).empty()) co_return std::string(input);
  if (input.empty()) co_return argument;
  co_return formatted("{}\n\n<stdin>\n{}{}</stdin>", argument, input,
                      input.ends_with('\n') ? "" : "\n");
}

}  // namespace rein
