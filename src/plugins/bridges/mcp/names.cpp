#include "plugins/bridges/mcp/names.hpp"

#include <cctype>
#include <set>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestServer = 32;
constexpr std::size_t kHashDigits = 8;

std::string plain(std::string_view text) {
  std::string result(text);
  for (auto& c : result) {
    if (!std::isalnum(static_cast<unsigned char>(c)) && c != '-') c = '_';
  }
  return result;
}

std::string with_hash(std::string text, std::size_t longest, std::string_view original) {
  text.resize(std::min(text.size(), longest - kHashDigits - 1));
  return text + '-' + sha256(original).substr(0, kHashDigits);
}

}  // namespace

std::string prefix_for(std::string_view server) {
  const auto letters = plain(server);
  auto words = split(letters, '_');
  std::erase(words, "");
  auto label = joined({words.begin(), words.end()}, "_");
  const bool has_lost_letters =
      std::ranges::any_of(server, [](unsigned char c) { return c > 127; });
  if (label.empty() || label.size() > kLongestServer || has_lost_letters)
    label = with_hash(std::move(label), kLongestServer, server);
  return formatted("mcp__{}__", label);
}

bool is_same_prefix(std::string_view first, std::string_view second) {
  return lowered(first) == lowered(second);
}

std::vector<std::string> tool_names(const std::string& prefix,
                                    const std::vector<std::string>& tools) {
  std::vector<std::string> names(tools.size());
  std::set<std::string> taken;
  for (const bool wants_unchanged : {true, false}) {
    for (std::size_t i = 0; i < tools.size(); ++i) {
      if ((plain(tools[i]) == tools[i]) != wants_unchanged) continue;
      auto& name = names[i] = prefix + plain(tools[i]);
      for (auto seed = tools[i]; name.size() > kLongestName || !taken.insert(name).second;
           seed += '+')
        name = with_hash(prefix + plain(tools[i]), kLongestName, seed);
    }
  }
  return names;
}

}  // namespace rein::mcp
