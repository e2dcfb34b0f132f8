#include "plugins/tools/search/ripgrep.hpp"

#include "async/clock.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/bounded_output.hpp"

namespace rein {
namespace {

constexpr Duration kTimeout = std::chrono::seconds(60);
constexpr std::size_t kMostOutput = 16U << 20U;
constexpr std::size_t kMostErrors = 1000;
constexpr std::size_t kMostShownBytes = 32'000;

struct Collector {
  Task<> add(Stream stream, std::string_view bytes) {
    if (stream == Stream::err) {
      errors += bytes.substr(0, kMostErrors - errors.size());
    } else if (output.size() < kMostOutput) {
      output += bytes;
    } else {
      stop.request({.kind = StopCause::kLimit});
    }
    co_return;
  }

  StopSource stop;
  std::string output;
  std::string errors;
};

/// A file type is used where it can be, because `--glob` also brings back ignored files.
std::vector<std::string> filter_for(std::string_view glob, bool is_anchored) {
  auto name = glob;
  if (name.starts_with("**/")) name.remove_prefix(3);
  if (name.empty() || name == "**") return {};
  if (name.contains('/') || name.contains(':') || name.starts_with('!'))
    return {formatted("--glob={}", glob)};
  std::vector<std::string> filter{formatted("--type-add=wanted:{}", name), "--type=wanted"};
  if (is_anchored && name == glob) filter.emplace_back("--max-depth=1");
  return filter;
}

}  // namespace

std::string SearchRoot::shown(std::string_view printed) const {
  if (printed.starts_with("./")) printed.remove_prefix(2);
  return prefix + std::string(printed);
}

Task<Result<SearchRoot>> Ripgrep::root(const ToolCall& call, std::optional<std::string> path,
                                       std::string glob) const {
  auto place = co_await fs_.stat(call.actor,
                                 glob.starts_with('/') ? "/" : call.absolute(path.value_or(".")));
  // Folders that the glob starts with are entered by name. That reaches "..", links, and names
  // with brackets, none of which a glob would match.
  const bool is_anchored = glob.contains('/');
  while (place && place->kind == FileKind::folder && glob.contains('/')) {
    const auto slash = glob.find('/');
    auto inner =
        co_await fs_.stat(call.actor, std::filesystem::path(place->path) / glob.substr(0, slash));
    if (!inner || inner->kind != FileKind::folder) break;
    place = std::move(inner);
    glob.erase(0, slash + 1);
  }
  if (!place) co_return fail(place.error());
  if (place->kind == FileKind::absent) co_return missing_file(place->path);
  if (place->kind == FileKind::other) {
    co_return fail(kInvalidArguments, "{} is a device, pipe or socket. Name a file or a folder.",
                   place->path);
  }
  const bool is_folder = place->kind == FileKind::folder;
  const auto folder = is_folder ? std::filesystem::path(place->path)
                                : std::filesystem::path(place->path).parent_path();
  co_return SearchRoot{
      .actor = call.actor,
      .folder = folder,
      .target = is_folder ? "." : "./" + std::filesystem::path(place->path).filename().string(),
      .prefix = call.relative(folder / ""),
      .filter = filter_for(glob, is_anchored)};
}

Task<Result<Found>> Ripgrep::run(const SearchRoot& root, std::vector<std::string> options,
                                 Stop stop) const {
  Command command{
      .argv = {"rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-messages"},
      .cwd = root.folder};
  command.argv.append_range(options);
  command.argv.append_range(root.filter);
  // The last glob that matches decides, so these follow the model's.
  command.argv.insert(command.argv.end(), {"--glob=!.git", "--glob=!.hg", "--glob=!.svn",
                                           "--glob=!.jj", "--", root.target});

  const Deadline deadline(kTimeout, stop);
  Collector collected{StopSource(deadline.stop())};
  const auto exit =
      co_await subprocess_.run(root.actor, std::move(command),
                               std::bind_front(&Collector::add, &collected), collected.stop.stop());
  if (!exit) co_return fail(exit.error());
  if (stop.requested()) co_return fail(kAborted, "The search was cancelled.");

  Found found{.output = std::move(collected.output)};
  const auto errors = readable(trimmed(collected.errors));
  if (collected.stop.stop().requested()) {
    found.output.resize(found.output.rfind('\n') + 1);
    found.caveat = formatted(
        "\n[The search was stopped at its limit of {} or {} MiB, so there may be more. Narrow it.]",
        duration_text(kTimeout), kMostOutput >> 20U);
  } else if (exit->code > 1 && errors.starts_with("rg: ./")) {
    found.caveat = formatted("\n[Some files could not be searched:\n{}]", errors);
  } else if (exit->code > 1) {
    co_return fail("SEARCH_INVALID_PATTERN", "The search did not run. Correct the pattern:\n{}",
                   errors);
  }
  co_return found;
}

Task<std::string> Ripgrep::present(Actor actor, std::vector<std::string> lines, std::size_t most,
                                   std::string_view noun) const {
  std::string text;
  std::size_t shown = 0;
  for (; shown < std::min(most, lines.size()); ++shown) {
    const auto line = readable(lines[shown]);
    if (text.size() + line.size() > kMostShownBytes) break;
    text.append(shown > 0 ? "\n" : "").append(line);
  }
  if (shown == lines.size()) co_return text;
  const auto path = co_await fs_.spill(actor, formatted("search-{}.txt", random_id()),
                                       joined(lines, "\n") + '\n');
  co_return formatted("{}\n[{} of {} {} shown. Narrow the search{}.]", text, shown, lines.size(),
                      noun, path ? ", or read them all in " + *path : "");
}

}  // namespace rein
