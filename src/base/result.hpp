#pragma once

#include <expected>
#include <format>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace rein {

/// An expected failure. Programs match on `code`; `message` gives the cause and what to do next.
struct Error {
  std::string code;
  std::string message;
};

template <class T = void>
using Result = std::expected<T, Error>;

/// The work was cancelled through its `Stop`.
inline constexpr std::string_view kAborted = "ABORTED";
/// An exception reached a boundary, which means a bug.
inline constexpr std::string_view kInternal = "INTERNAL";
/// The user has to change a flag, a file or the environment. Commands exit with 2.
inline constexpr std::string_view kBadConfig = "BAD_CONFIG";

inline std::unexpected<Error> fail(Error error) { return std::unexpected(std::move(error)); }

/// The formatting of `fail`, which is slow to compile, kept out of line.
std::unexpected<Error> fail_formatted(std::string_view code, std::string_view message,
                                      std::format_args args);

template <class... Args>
std::unexpected<Error> fail(std::string_view code, std::format_string<const Args&...> message,
                            const Args&... args) {
  return fail_formatted(code, message.get(), std::make_format_args(args...));
}

/// The system's words for an `errno` value.
inline std::string errno_text(int number) { return std::generic_category().message(number); }

}  // namespace rein
