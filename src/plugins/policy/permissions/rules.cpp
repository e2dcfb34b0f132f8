#include "plugins/policy/permissions/rules.hpp"

#include "base/glob.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::string_view kServerPrefix = "mcp__";

/// "read" stands for the tools that show a file, and "edit" and "write" for those that change one.
bool covers_tool(const Rule& rule, const std::string& tool) {
  if (rule.tool == "read")
    return tool == "read" || tool == "read_image" || tool == "grep" || tool == "glob";
  if (rule.tool == "edit" || rule.tool == "write")
    return tool == "edit" || tool == "write" || tool == "insert";
  const auto name = lowered(tool);
  // "mcp__server" stands for all the tools of that server.
  const bool is_for_a_server = rule.tool.starts_with(kServerPrefix) &&
                               rule.tool.find("__", kServerPrefix.size()) == std::string::npos;
  return fits_pattern(rule.tool, name) ||
         (is_for_a_server && fits_pattern(rule.tool + "__*", name));
}

/// A last " *" also stands for no more words.
bool fits_command(const std::string& pattern, const std::string& command) {
  return pattern == command || fits_pattern(pattern, command) ||
         (pattern.ends_with(" *") && fits_pattern(pattern.substr(0, pattern.size() - 2), command));
}

/// Whether it could fit once the shell has filled in the command's variables.
bool may_fit_command(const std::string& pattern, const CommandPart& part) {
  if (!part.known_start) return false;
  const auto fixed = pattern.substr(0, pattern.find_first_of("*?["));
  return fixed.starts_with(*part.known_start) ||
         (fixed.size() < pattern.size() && part.known_start->starts_with(fixed));
}

/// As in .gitignore, a pattern with no slash inside it fits at any depth.
bool fits_path(std::string pattern, const std::string& path, const std::string& cwd) {
  if (pattern.size() > 1 && pattern.ends_with('/')) pattern.pop_back();
  const auto full = with_home(pattern);
  const auto from_here = std::filesystem::path(path).lexically_relative(cwd).string();
  const auto wanted = pattern.contains('/') || full.is_absolute() ? full.lexically_normal().string()
                                                                  : "**/" + pattern;
  auto parts = split(wanted, '/');
  parts.emplace_back("**");  // Whatever is under a folder that fits, fits too.
  return fits_names(parts, split(full.is_absolute() ? path : from_here, '/'));
}

Judgement judge_part(const Rules& rules, const std::string& tool,
                     const std::function<bool(const std::string&)>& fits_part,
                     bool may_be_allowed) {
  const auto find = [&](const std::vector<Rule>& list) {
    const auto found = std::ranges::find_if(list, [&](const Rule& rule) {
      return covers_tool(rule, tool) && (rule.pattern.empty() || fits_part(rule.pattern));
    });
    return found == list.end() ? nullptr : &*found;
  };
  if (const auto* rule = find(rules.deny))
    return {Ruling::deny, formatted("The rule {} forbids this.", rule->text)};
  const auto* asking = find(rules.ask);
  if (!asking) return {};
  if (const auto* rule = may_be_allowed ? find(rules.allow) : nullptr)
    return {Ruling::allow, formatted("The rule {} allows this.", rule->text)};
  return {Ruling::ask, formatted("The rule {} asks first.", asking->text)};
}

}  // namespace

Result<Rule> Rule::parse(std::string_view text) {
  text = trimmed(text);
  const auto open = text.find('(');
  Rule rule{.text = std::string(text), .tool = lowered(trimmed(text.substr(0, open)))};
  if (open != std::string_view::npos && text.ends_with(')'))
    rule.pattern = trimmed(text.substr(open + 1, text.size() - open - 2));
  const bool is_name =
      !rule.tool.empty() &&
      rule.tool.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-*") == std::string::npos;
  if (!is_name || (open != std::string_view::npos && rule.pattern.empty())) {
    return fail(kBadConfig, "takes rules such as bash(git push *) or edit(src/**), not \"{}\".",
                text);
  }
  // A rule for a mistyped tool would silently never apply.
  const std::vector<std::string> known{"bash", "edit",       "glob", "grep",
                                       "read", "read_image", "write"};
  const auto near = nearest(rule.tool, known);
  const bool is_slip = near && !rule.tool.contains('_') && !rule.tool.contains('*');
  if (!std::ranges::contains(known, rule.tool) && (is_slip || !rule.pattern.empty())) {
    return fail(kBadConfig, "has \"{}\", which is for no tool that takes a command or a path. {}",
                text, suggestion(rule.tool, known));
  }
  // Claude Code writes "git push:*".
  if (rule.tool == "bash" && rule.pattern.ends_with(":*") && !rule.pattern.ends_with(" :*")) {
    rule.pattern.replace(rule.pattern.size() - 2, 1, " ");
  }
  return rule;
}

bool Rules::concern_paths() const {
  const auto is_for_paths = [](const Rule& rule) { return rule.tool != "bash"; };
  return std::ranges::any_of(ask, is_for_paths) || std::ranges::any_of(deny, is_for_paths);
}

Judgement Rules::judge(const Subject& subject) const {
  // A server's parameter that is called "command" need not be one for a shell.
  if (subject.tool.starts_with(kServerPrefix))
    return judge_part(*this, subject.tool, [](auto&) { return false; }, true);
  Judgement strictest;
  const auto weigh = [&](Judgement judgement) {
    if (judgement.ruling > strictest.ruling) strictest = std::move(judgement);
  };
  const auto parts =
      subject.command ? std::span(subject.command->parts) : std::span<const CommandPart>();
  const bool is_understood = !subject.command || subject.command->is_understood;
  if (parts.empty() && subject.paths.empty())
    weigh(judge_part(*this, subject.tool, [](auto&) { return false; }, is_understood));
  for (const auto& path : subject.paths) {
    weigh(judge_part(
        *this, subject.tool, [&](auto& pattern) { return fits_path(pattern, path, subject.cwd); },
        true));
  }
  for (const auto& part : parts) {
    weigh(judge_part(
        *this, subject.tool, [&](auto& pattern) { return fits_command(pattern, part.text); },
        is_understood));
  }
  for (const auto& rule : deny) {
    const bool may_apply =
        covers_tool(rule, subject.tool) &&
        std::ranges::any_of(parts, [&](auto& part) { return may_fit_command(rule.pattern, part); });
    if (may_apply || !is_understood)
      weigh({Ruling::ask, formatted("It cannot be told whether the rule {} forbids this. A plainer "
                                    "command line could be judged.",
                                    rule.text)});
  }
  return strictest;
}

}  // namespace rein
