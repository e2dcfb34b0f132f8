#include "base/text.hpp"
#include "frontends/undo/commands.hpp"
#include "frontends/undo/turns.hpp"
#include "session/store.hpp"

namespace rein {
namespace {

Task<Result<ExitCode>> diff(Invoked& invoked) {
  const auto chosen = co_await choose_turns(invoked, false);
  const auto found =
      chosen ? co_await invoked.service<Snapshots>().diff(chosen->choice) : fail(chosen.error());
  if (!found) co_return fail(found.error());
  tell(found->turns.empty() ? nothing_found(*chosen)
                            : formatted("The changes of {}:", turns_text(found->turns)));
  const auto printed = co_await invoked.print(found->patch);
  for (const auto& note : found->notes) tell(note);
  co_return done_after(printed);
}

}  // namespace

Subcommand diff_command() {
  return {"diff",
          "Show what the last turn changed in this folder",
          &diff,
          Setup::services,
          {Snapshots::kService, SessionStore::kService},
          {{"--turn", Takes::one, "N", "Show all that turn N and those after it changed"},
           kSessionOption}};
}

}  // namespace rein
