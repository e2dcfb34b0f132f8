#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

/// A place to connect to, or a pattern for some.
struct Host {
  /// In lower case, with no brackets and no final dot. A pattern may be "*" or start with "*.".
  std::string name;
  /// In a pattern, 0 is any.
  std::uint16_t port = 0;

  /// Reads "name", "name:port" or "[v6]:port". Nothing if it has anything that a name cannot.
  static std::optional<Host> parse(std::string_view text, std::uint16_t default_port = 0);
  std::string text() const;

  bool matches(const Host& host) const;
  /// Whether it names this machine as programs in the sandbox name theirs.
  bool is_localhost() const { return name == "localhost" || name == "127.0.0.1" || name == "::1"; }
  bool operator==(const Host&) const = default;
};

/// The patterns that an entry of `--allow-net` stands for. Empty if it is not one.
std::vector<Host> host_patterns(std::string_view entry);

/// Whether an IP address is anything but a public one: loopback, private, link-local and so on.
bool is_private_address(const std::string& address);

}  // namespace rein
