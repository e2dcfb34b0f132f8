// QuickJS as a process that speaks JSON-RPC on its standard streams. The code in it can reach
// nothing else: no file, no network and no environment. js/ has what it starts with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/duration.hpp"

namespace rein {

inline constexpr const char* kJavaScriptCommand = "--javascript";

enum class JavaScriptJob : std::uint8_t { script, plugin };

/// The command line that starts it. `busy` limits its time on a processor, unless it is zero. Past
/// a limit it sends the notification "fatal", with "reason" and perhaps "line", and exits.
std::vector<std::string> javascript_command(JavaScriptJob job, std::size_t memory_mb,
                                            Duration busy);

/// `arguments` are the three that follow `kJavaScriptCommand`.
[[noreturn]] void run_javascript(char** arguments);

}  // namespace rein
