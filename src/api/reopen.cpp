#include "api/reopen.hpp"

#include <filesystem>
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "session/history.hpp"
#include "session/repair.hpp"

namespace rein {
namespace {

/// Fails if the session cannot go on as `params` ask.
Result<CallConfig> model_for(const ReopenServices& services, const ResumeSession& params,
                             const SessionState& state, std::vector<std::string>& notes) {
  const auto& [scope, llm, store, clock] = services;
  if (params.keeps_restrictions && !params.restrictions.includes(state.restrictions()))
    return fail(kMoreRestricted, "Session {} has restrictions that this run does not.",
                params.session_id);
  const auto& header = state.surface().header();
  auto model = params.model ? *params.model : llm.default_config(scope);
  if (header && params.keeps_model && !params.model) {
    const auto& last = header->config;
    if (llm.find(scope, last.provider)) {
      model = {last.provider, last.model,
               params.keeps_effort ? last.effort : llm.preferred().effort};
    } else if (model) {
      notes.push_back(formatted("It goes on with {}/{}, since there is no provider {} here.",
                                model->provider, model->model, last.provider));
    }
  }
  return model.and_then([&](const CallConfig& config) { return llm.prepare(scope, config); })
      .transform([&](const PreparedCall&) { return *model; });
}

std::string crash_note(const SessionState& state, const std::vector<Event>& closing) {
  std::size_t unknown = 0;
  for (const auto& event : closing) {
    const auto result = event.as<ToolResult>();
    if (result && result->error.value().code == kOutcomeUnknown) ++unknown;
  }
  auto note = formatted("Turn {} was cut short.", state.progress().position().turn);
  if (unknown > 0) note += formatted(" The outcome of {} is unknown.", counted(unknown, "call"));
  return state.progress().owed().empty() ? note : note + " No call is run again.";
}

}  // namespace

Task<Result<Reopened>> reopen_session(ReopenServices services, ResumeSession params,
                                      std::string owner) {
  auto& store = services.store;
  const auto now = services.clock.now();
  Reopened reopened;
  if (params.forks) {
    const auto parent = co_await load_session(store, params.session_id);
    const auto usable = parent.and_then([&](const LoadedSession& loaded) {
      std::vector<std::string> unsaid;
      return model_for(services, params, loaded.state, unsaid);
    });
    const auto fork = usable ? co_await fork_session(store, {params.session_id, params.turns, now})
                             : fail(usable.error());
    if (!fork) co_return fail(fork.error());
    reopened.notes.push_back(formatted("Session {} is a fork of {}.", *fork, params.session_id));
    params.session_id = *fork;
  }

  auto session = co_await claim_session(store, params.session_id);
  if (!session) co_return fail(session.error());
  if (session->header.owner != owner) {
    co_return fail(
        kBadConfig,
        "Session {0} is a subagent of {1}. Resume that one, or branch off with --fork {0}.",
        params.session_id, session->header.owner);
  }
  const auto model = model_for(services, params, session->state, reopened.notes);
  if (!model) co_return fail(model.error());
  auto writer = co_await session->claim->continue_at(session->end, params.cwd);
  if (!writer) co_return fail(writer.error());

  if (session->torn_bytes > 0) {
    reopened.notes.push_back(
        formatted("The log's last write was torn. Those {} were cut off, and are kept beside it.",
                  size_text(session->torn_bytes)));
  }
  // A copy's source may have gone on, or lost events, after the point at which it was copied.
  const auto& state = session->state;
  const bool is_whole = session->torn_bytes == 0 && state.has_run();
  auto events = turn_closing(state, now, is_whole ? Tail::whole : Tail::cut);
  if (!events.empty()) reopened.notes.push_back(crash_note(state, events));
  events.emplace_back(state.next_seq() + std::ssize(events), now,
                      SessionResumed{params.cwd, session->torn_bytes});
  reopened.model = *model;
  reopened.log = {std::move(session->header), std::move(session->state), std::move(*writer),
                  session->replayed, std::move(events)};
  co_return reopened;
}

bool can_go_on_in_its_folder(const LoadedSession& session) {
  std::error_code error;
  return (session.header.imported_from.empty() || session.state.has_run()) &&
         std::filesystem::is_directory(session.state.cwd(), error);
}

}  // namespace rein
