#include <algorithm>

#include <charconv>
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/tools/search/plugin.hpp"
#include "plugins/tools/search/ripgrep.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostMatches = 250;

struct Match {
  std::string path;
  std::size_t line_number = 0;
  std::string line;

  /// A remark, such as that a binary file matches, has no number.
  std::string text() const {
    return line_number == 0 ? path : formatted("{}:{}:{}", path, line_number, line);
  }

  static void describe(Fields<Match>& fields) {
    fields.required("path", &Match::path);
    fields.required("lineNumber", &Match::line_number);
    fields.required("line", &Match::line);
  }
};

/// By path. Ripgrep prints files in any order, since sorting would cost its threads.
std::vector<Match> sorted_matches(const ToolCall& call, const SearchRoot& root,
                                  std::string_view output) {
  const auto path_of = [](std::string_view line) { return line.substr(0, line.find('\0')); };
  auto lines = split(output, '\n');
  std::ranges::stable_sort(lines, {}, path_of);
  SearchResults results{call};
  for (const auto line : lines)
    results.files.insert(results.files.end(), root.shown(path_of(line)));
  const auto found = results.files.size();
  emit(call.agent.scope(), kSearchResults, results);

  std::vector<Match> matches;
  if (results.files.size() < found)
    matches.push_back({"[Files that a rule keeps from you are left out.]"});
  for (auto line : lines) {
    Match match{root.shown(path_of(line))};
    if (results.files.size() < found && !results.files.contains(match.path)) continue;
    if (line.ends_with('\r')) line.remove_suffix(1);
    line.remove_prefix(std::min(path_of(line).size() + 1, line.size()));
    std::from_chars(line.begin(), line.end(), match.line_number);
    if (match.line_number > 0) match.line = line.substr(line.find(':') + 1);
    if (match.line_number == 0 && !line.empty()) match.path.append(":").append(line);
    matches.push_back(std::move(match));
  }
  return matches;
}

struct GrepTool {
  static constexpr ToolInfo kInfo{
      .name = "grep",
      .description =
          "Search the content of files with a ripgrep regular expression. Returns path:line:text. "
          "It leaves out binary files and what git ignores, unless path names them.",
      .mode = ToolMode::parallel};

  struct Args {
    std::string pattern;
    std::optional<std::string> path;
    std::string include;

    static void describe(Fields<Args>& fields) {
      fields
          .required("pattern", &Args::pattern,
                    "Matched within a line, unless it has \\n. Start with (?i) to ignore case.")
          .not_empty();
      fields.optional("path", &Args::path,
                      "The file or folder to search, if not the working folder.");
      fields.optional("include", &Args::include,
                      "Search only files that match this glob, such as *.py.");
    }
  };

  struct Value {
    std::vector<Match> matches;
    std::string incomplete;

    static void describe(Fields<Value>& fields) {
      fields.required("matches", &Value::matches);
      fields.optional("incomplete", &Value::incomplete, "Why, if it is.");
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto root = co_await ripgrep.root(call, args.path, args.include);
    if (!root) co_return fail(root.error());
    std::vector<std::string> options{"--null", "--line-number", "--with-filename",
                                     "--crlf", "--engine=auto", "--regexp=" + args.pattern};
    if (!call.caller) options.insert(options.end(), {"--max-columns=500", "--max-columns-preview"});
    if (args.pattern.contains("\\n") || args.pattern.contains('\n'))
      options.emplace_back("--multiline");
    const auto found = co_await ripgrep.run(*root, std::move(options), call.stop);
    if (!found) co_return fail(found.error());
    const auto matches = sorted_matches(call, *root, found->output);
    std::vector lines(std::from_range, matches | std::views::transform(&Match::text));
    if (call.caller) {
      Value value{.incomplete = found->caveat};
      for (const auto& match : matches) {
        if (match.line_number > 0)
          value.matches.push_back(match);
        else
          value.incomplete += match.path + '\n';
      }
      co_return ToolOutput{.content = joined(lines, "\n"), .value = to_json(value)};
    }
    const auto text = lines.empty() ? co_await explain_nothing(*root, call.stop)
                                    : co_await ripgrep.present(call.actor, std::move(lines),
                                                               kMostMatches, "matches");
    co_return ToolOutput::text(text + found->caveat);
  }

  Task<std::string> explain_nothing(const SearchRoot& root, Stop stop) const {
    if (root.filter.empty()) co_return "No matches.";
    const auto files = co_await ripgrep.run(root, {"--files"}, std::move(stop));
    if (!files || !files->output.empty()) co_return "No matches.";
    co_return formatted(
        "Nothing was searched: under {}, \"include\" matches no file that git does not ignore. It "
        "is one glob, relative to path, such as *.{{js,py}}.",
        root.folder);
  }

  Ripgrep ripgrep;
};

Result<> apply(Scope& scope, Empty /*config*/, Tools& tools, Subprocess& subprocess, Fs& fs) {
  return tools.add(scope, GrepTool{{subprocess, fs}});
}

}  // namespace

Plugin grep_tool_plugin() { return make_plugin("tool-grep", &apply); }

}  // namespace rein
