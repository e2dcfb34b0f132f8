#include "plugins/providers/sandbox/net/hosts.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::string_view kRegistries =
    "pypi.org *.pythonhosted.org *.npmjs.org *.yarnpkg.com crates.io *.crates.io "
    "static.rust-lang.org *.golang.org "
    "*.maven.org *.maven.apache.org *.gradle.org rubygems.org *.rubygems.org *.nuget.org "
    "*.anaconda.org "
    "packagist.org *.packagist.org *.hex.pm pub.dev *.debian.org *.ubuntu.com";

struct Block {
  std::uint32_t first;
  unsigned bits;
};

/// From IANA's registry of special-purpose addresses, and multicast.
constexpr auto kPrivateBlocks = std::to_array<Block>({{0x0000'0000, 8},
                                                      {0x0A00'0000, 8},
                                                      {0x6440'0000, 10},
                                                      {0x7F00'0000, 8},
                                                      {0xA9FE'0000, 16},
                                                      {0xAC10'0000, 12},
                                                      {0xC000'0000, 24},
                                                      {0xC0A8'0000, 16},
                                                      {0xC612'0000, 15},
                                                      {0xE000'0000, 3}});

bool is_private_v4(std::uint32_t address) {
  return std::ranges::any_of(kPrivateBlocks, [&](Block block) {
    return (address ^ block.first) >> (32 - block.bits) == 0;
  });
}

}  // namespace

std::optional<Host> Host::parse(std::string_view text, std::uint16_t default_port) {
  constexpr std::size_t kLongestName = 253;
  Host host{.port = default_port};
  const auto colon = text.rfind(':');
  if (colon != std::string_view::npos &&
      (colon == text.find(':') || text.substr(0, colon).ends_with(']'))) {
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), host.port);
    if (error != std::errc() || end != text.end() || host.port == 0) return std::nullopt;
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.ends_with('.')) text.remove_suffix(1);
  host.name = lowered(text);
  const std::string_view allowed =
      text.contains(':') ? "0123456789abcdef:." : "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  if (text.empty() || text.size() > kLongestName ||
      host.name.find_first_not_of(allowed) != std::string::npos)
    return std::nullopt;
  return host;
}

std::string Host::text() const {
  const auto shown = name.contains(':') ? '[' + name + ']' : name;
  return port == 0 ? shown : formatted("{}:{}", shown, port);
}

bool Host::matches(const Host& host) const {
  return (port == 0 || port == host.port) &&
         (name.starts_with('*') ? host.name.ends_with(name.substr(1)) : name == host.name);
}

std::vector<Host> host_patterns(std::string_view entry) {
  std::vector<Host> patterns;
  if (lowered(entry) == "registries") {
    for (const auto name : split(kRegistries, ' '))
      patterns.insert(patterns.end(), {{std::string(name), 443}, {std::string(name), 80}});
    return patterns;
  }
  const bool is_wild = entry == "*" || entry.starts_with("*.") || entry.starts_with("*:");
  auto host = Host::parse(is_wild ? "x" + std::string(entry.substr(1)) : std::string(entry));
  // Every port of the user's own machine is more than anybody means.
  if (!host || (host->is_localhost() && host->port == 0)) return {};
  if (is_wild) host->name.front() = '*';
  return {*host};
}

bool is_private_address(const std::string& address) {
  std::array<std::uint32_t, 4> words{};
  if (::inet_pton(AF_INET, address.c_str(), words.data()) == 1)
    return is_private_v4(ntohl(words[0]));
  if (::inet_pton(AF_INET6, address.c_str(), words.data()) != 1) return true;
  for (auto& word : words) word = ntohl(word);
  // NAT64 and 6to4 carry an IPv4 address. Of the rest, only 2000::/3 is public.
  if (words[0] == 0x0064'FF9B && words[1] == 0 && words[2] == 0) return is_private_v4(words[3]);
  if (words[0] >> 16U == 0x2002) return is_private_v4((words[0] << 16U) | (words[1] >> 16U));
  return words[0] >> 29U != 1;
}

}  // namespace rein
