#include "frontends/opening.hpp"

#include <set>

#include "api/reopen.hpp"
#include "base/base64.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/images.hpp"
#include "session/history.hpp"

namespace rein {

Subcommand with_session_options(Subcommand command) {
  command.setup = Setup::task;
  command.needs = {Api::kService, SessionStore::kService};
  command.options.insert(
      command.options.end(),
      {{"-c,--continue", Takes::none, "", "Go on with the latest session of this folder"},
       {"--resume", Takes::one, "ID", "Go on with that session; the start of its id will do"},
       {"--fork", Takes::one, "ID", "Go on in a new branch of that session"},
       {"--turn", Takes::one, "N", "With --fork: branch off after this turn"},
       {kReset, Takes::none, "",
        "Drop the --deny, --ask, --preset and read-only flags of the session's last run"},
       {"--pin", Takes::many, "TEXT", "A rule that stays in view for the whole session"},
       {"--plan", Takes::none, "", "Change nothing until you have accepted a plan"}});
  return command;
}

Task<Result<>> settle_folder(Invoked& invoked, SessionStore& store, std::string id) {
  const auto here = co_await store.list({.cwd = invoked.folder, .id_prefix = id});
  if (here && std::ranges::contains(*here, id, &StoredSession::id)) co_return {};
  const auto session = co_await load_session(store, id);
  if (!session) co_return fail(session.error());
  const auto& cwd = session->state.cwd();
  if (cwd == valid_utf8(invoked.folder)) co_return {};
  if (can_go_on_in_its_folder(*session)) {
    tell(formatted("Session {} goes on in its own folder, {}.", id, cwd));
    invoked.restart_in = cwd;
  } else if (!session->header.imported_from.empty() && !session->state.has_run()) {
    tell(formatted("Session {} was imported from {}. It goes on here, in {}.", id, cwd,
                   invoked.folder));
  } else {
    tell(formatted("Session {} ran in {}, which is gone. It goes on here, in {}.", id, cwd,
                   invoked.folder));
  }
  co_return {};
}

Task<Result<std::string>> chosen_session(Invoked& invoked) {
  const auto& arguments = invoked.arguments;
  if (const auto one = arguments.at_most_one_of({"--continue", "--resume", "--fork"}); !one)
    co_return fail(one.error());
  if (arguments.has("--turn") && !arguments.has("--fork"))
    co_return fail(kBadConfig, "--turn goes with --fork ID.");
  auto& store = invoked.service<SessionStore>();
  if (arguments.has("--continue")) co_return co_await latest_session(store, invoked.folder);
  if (!arguments.has("--resume") && !arguments.has("--fork")) co_return "";
  const auto id =
      co_await resolve_session(store, arguments.text("--resume") + arguments.text("--fork"));
  if (!id) co_return id;
  co_return (co_await settle_folder(invoked, store, *id)).and_then([&] { return id; });
}

RunRestrictions restrictions_in(const Arguments& arguments) {
  const auto sorted = [&](std::string_view flag) {
    return std::vector(std::from_range, std::set(std::from_range, arguments.all(flag)));
  };
  return {.is_read_only = lowered(trimmed(arguments.text("--sandbox"))) == "read-only",
          .deny = sorted("--deny"),
          .ask = sorted("--ask"),
          .preset = arguments.text("--preset")};
}

Task<Result<SessionInfo>> open_session(const Invoked& invoked, std::string id,
                                       CreateSession opening) {
  auto& api = invoked.service<Api>();
  if (id.empty()) co_return co_await api.call(opening);
  const auto& arguments = invoked.arguments;
  const auto turns = arguments.as<std::uint16_t>("--turn");
  if (!turns) co_return fail(turns.error());
  co_return co_await api.call(ResumeSession{opening, id, arguments.has("--fork"), *turns,
                                            !arguments.has("--model"), !arguments.has("--effort"),
                                            !arguments.has(kReset)});
}

Flags inherited_flags(const RunRestrictions& kept, const Arguments& given) {
  Flags flags;
  if (kept.is_read_only && !given.has("--sandbox")) flags.emplace_back("--sandbox", "read-only");
  if (!kept.preset.empty() && !given.has("--preset")) flags.emplace_back("--preset", kept.preset);
  for (const auto& rule : kept.deny) flags.emplace_back("--deny", rule);
  for (const auto& rule : kept.ask) flags.emplace_back("--ask", rule);
  return flags;
}

Task<Result<ExitCode>> restrict_as_before(Invoked& invoked, std::string id) {
  const auto session = co_await load_session(invoked.service<SessionStore>(), id);
  if (!session) co_return fail(session.error());
  auto& flags = invoked.restart_with =
      inherited_flags(session->state.restrictions(), invoked.arguments);
  std::string shown;
  for (const auto& [flag, value] : flags) shown += formatted(" {} '{}'", flag, value);
  if (!shown.empty())
    tell(formatted("The session keeps{}. To do without, add {}.", shown, std::string_view(kReset)));
  flags.emplace_back(kReset, "");
  co_return ExitCode::done;
}

Result<std::vector<PromptImage>> read_images(const std::vector<std::string>& paths) {
  std::vector<PromptImage> images;
  for (const auto& path : paths) {
    const auto bytes = read_file(path, kLargestImageFile + 1);
    if (!bytes) return fail(kBadConfig, "{} cannot be read: {}.", path, errno_text(bytes.error()));
    images.emplace_back(path, to_base64(*bytes));
  }
  return images;
}

void restart_in_session(Invoked& invoked, const std::string& id,
                        const std::optional<CallConfig>& model) {
  invoked.restart_without = {"--model", "--effort", "task", kImageOption.name};
  for (const auto& option : with_session_options({}).options)
    invoked.restart_without.emplace_back(split(option.name, ',').back());
  auto& flags = invoked.restart_with = {};
  if (!id.empty()) flags.emplace_back("--resume", id);
  if (model) flags.emplace_back("--model", model->name());
  if (model && !model->effort.empty()) flags.emplace_back("--effort", model->effort);
}

}  // namespace rein
