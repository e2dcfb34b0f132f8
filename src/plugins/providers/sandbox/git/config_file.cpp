#include "plugins/providers/sandbox/git/config_file.hpp"

#include <algorithm>
#include <cctype>

#include "base/file.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kLargestConfig = 4U << 20U;

class ConfigParser {
 public:
  explicit ConfigParser(std::string_view text) : text_(replaced(text, "\r\n", "\n") + '\n') {
    if (text.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  }

  std::optional<std::vector<GitSetting>> parse() {
    if (text_.contains('\0') || text_.contains('\r')) return std::nullopt;
    std::vector<GitSetting> settings;
    for (skip(" \t\n"); at_ < text_.size(); skip(" \t\n")) {
      if (take('#') || take(';')) {
        at_ = text_.find('\n', at_);
      } else if (take('[')) {
        if (!read_header()) return std::nullopt;
      } else if (!read_setting(settings.emplace_back(header_))) {
        return std::nullopt;
      }
    }
    return settings;
  }

 private:
  char next() { return at_ < text_.size() ? text_[at_++] : '\n'; }
  bool take(char wanted) { return at_ < text_.size() && text_[at_] == wanted && next() == wanted; }
  void skip(std::string_view blanks) {
    at_ = std::min(text_.size(), text_.find_first_not_of(blanks, at_));
  }

  std::string read_name() {
    std::string name;
    while (at_ < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[at_])) ||
                                  text_[at_] == '-' || text_[at_] == '.'))
      name += next();
    return lowered(name);
  }

  bool read_header() {
    header_ = {.section = read_name()};
    if (take(']')) return true;
    skip(" \t");
    if (!take('"')) return false;
    while (!take('"')) {
      take('\\');
      header_.subsection += next();
      if (header_.subsection.back() == '\n') return false;
    }
    return !header_.subsection.empty() && take(']');
  }

  bool read_setting(GitSetting& setting) {
    setting.name = read_name();
    skip(" \t");
    if (setting.name.empty() || setting.name.contains('.')) return false;
    if (take('=')) return read_value(setting.value);
    setting.value = "true";
    return take('\n');
  }

  bool read_value(std::string& value) {
    constexpr std::string_view kEscapes = "nbt\\\"";
    constexpr std::string_view kMeanings = "\n\b\t\\\"";
    bool is_quoted = false;
    std::size_t solid = 0;  // The length without the blanks at the end.
    skip(" \t");
    for (char c = next(); c != '\n'; c = next()) {
      if (!is_quoted && (c == '#' || c == ';')) {
        at_ = text_.find('\n', at_);
      } else if (c == '"') {
        is_quoted = !is_quoted;
      } else if (c != '\\') {
        value += c;
        if (is_quoted || (c != ' ' && c != '\t')) solid = value.size();
      } else if (!take('\n')) {
        const auto escape = kEscapes.find(next());
        if (escape == std::string_view::npos) return false;
        solid = (value += kMeanings[escape]).size();
      }
    }
    value.resize(solid);
    return !is_quoted;
  }

  std::string text_;
  std::size_t at_ = 0;
  GitSetting header_;
};

/// An address that makes git run nothing but its own transports, on nothing that the agent made.
bool is_plain_address(std::string_view url) {
  const auto colon = url.find(':');
  if (colon == std::string_view::npos || url.starts_with('-') || url.contains("::") ||
      url.contains("/-") || url.contains("@-"))
    return false;
  if (!url.substr(colon).starts_with("://")) return !url.substr(0, colon).contains('/');
  return std::ranges::contains(std::array<std::string_view, 4>{"https", "http", "ssh", "git"},
                               url.substr(0, colon));
}

bool is_harmless(const GitSetting& setting) {
  const auto& [section, subsection, name, value] = setting;
  const bool is_remote_name =
      !value.empty() && !value.starts_with('-') && value.find_first_of("/:") == std::string::npos;
  if (section == "remote")
    return name == "url" ? is_plain_address(value) : name == "fetch" || name == "tagopt";
  if (section == "branch")
    return name == "remote" ? is_remote_name
                            : name == "merge" || name == "rebase" || name == "description" ||
                                  name == "vscode-merge-base";
  if (section == "pull") return name == "rebase" || name == "ff";
  if (section == "push") return name == "autosetupremote";
  return section == "user" && (name == "name" || name == "email");
}

}  // namespace

std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text) {
  return ConfigParser(text).parse();
}

std::vector<std::string> git_config_values(const std::filesystem::path& file,
                                           std::string_view section, std::string_view name) {
  std::vector<std::string> values;
  std::error_code error;
  const auto text =
      is_regular_file(file, error) ? read_file(file, kLargestConfig).value_or("") : "";
  for (auto& setting : parse_git_config(text).value_or(std::vector<GitSetting>())) {
    if (setting.section == section && setting.name == name)
      values.push_back(std::move(setting.value));
  }
  return values;
}

std::optional<std::string> unsafe_git_change(std::string_view current, std::string_view proposed) {
  auto before = parse_git_config(current);
  auto after = parse_git_config(proposed);
  if (!before || !after) return "its syntax";
  std::erase_if(*before, is_harmless);
  std::erase_if(*after, is_harmless);
  const auto [old, added] = std::ranges::mismatch(*before, *after);
  if (old == before->end() && added == after->end()) return std::nullopt;
  const auto& changed = after->size() >= before->size() ? *added : *old;
  return formatted("{}.{}", changed.section, changed.name);
}

}  // namespace rein
