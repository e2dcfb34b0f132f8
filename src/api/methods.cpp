#include "api/methods.hpp"

namespace rein {
namespace {

template <class T>
void describe_opening(Fields<T>& fields) {
  fields.template required<std::string>("cwd", &T::cwd,
                                        "The absolute path of the folder to work in.");
  fields.template optional<bool>(
      "interactive", &T::interactive,
      "Whether the client answers approval/asked. If not, each is a denial.");
  fields.template optional<RunRestrictions>("restrictions", &T::restrictions);
  fields.template optional<bool>(
      "headless", &T::is_headless,
      "Whether each turn waits for its jobs and subagents, as in rein run.");
  fields.template optional<Json>("outputSchema", &T::output_schema,
                                 "A JSON Schema that the answer of each turn has to fit.");
  fields.template optional<std::optional<CallConfig>>("model", &T::model);
}

}  // namespace

void SessionInfo::describe(Fields<SessionInfo>& fields) {
  fields.required("sessionId", &SessionInfo::session_id);
  fields.required("model", &SessionInfo::model);
  fields.required("firstSeq", &SessionInfo::first_seq);
  fields.required("nextSeq", &SessionInfo::next_seq);
  fields.optional("notes", &SessionInfo::notes);
  fields.optional("hasObjective", &SessionInfo::has_objective);
}

void CreateSession::describe(Fields<CreateSession>& fields) {
  describe_opening(fields);
  fields.optional("sessionId", &CreateSession::chosen_id, "If it is not to be a random one.");
}

void ResumeSession::describe(Fields<ResumeSession>& fields) {
  describe_opening(fields);
  fields.required("sessionId", &ResumeSession::session_id);
  fields.optional("fork", &ResumeSession::forks, "Go on in a new branch.");
  fields.optional("turns", &ResumeSession::turns, "How many turns a fork begins with.").at_least(0);
  fields.optional("keepModel", &ResumeSession::keeps_model);
  fields.optional("keepEffort", &ResumeSession::keeps_effort);
  fields.optional("keepRestrictions", &ResumeSession::keeps_restrictions,
                  "False drops those of its last run.");
}

void SentPrompt::describe(Fields<SentPrompt>& fields) {
  fields.required("messageId", &SentPrompt::message_id);
}

void PromptImage::describe(Fields<PromptImage>& fields) {
  fields.required("name", &PromptImage::name);
  fields.required("data", &PromptImage::data);
}

void SendPrompt::describe(Fields<SendPrompt>& fields) {
  fields.required("sessionId", &SendPrompt::session_id);
  fields.required("text", &SendPrompt::text).not_empty();
  fields.optional("delivery", &SendPrompt::delivery,
                  "In a turn of its own, at the next step, or at that without waking the agent.");
  fields.optional("images", &SendPrompt::images);
}

void CommandInfo::describe(Fields<CommandInfo>& fields) {
  fields.required("name", &CommandInfo::name);
  fields.required("usage", &CommandInfo::usage);
  fields.required("description", &CommandInfo::description);
}

void ListCommands::describe(Fields<ListCommands>& fields) {
  fields.required("sessionId", &ListCommands::session_id);
  fields.optional("offers", &ListCommands::has_offers);
}

void RunCommand::describe(Fields<RunCommand>& fields) {
  fields.required("sessionId", &RunCommand::session_id);
  fields.required("name", &RunCommand::name);
  fields.optional("arguments", &RunCommand::arguments);
}

void CancelTurn::describe(Fields<CancelTurn>& fields) {
  fields.required("sessionId", &CancelTurn::session_id);
  fields.optional("reason", &CancelTurn::reason);
  fields.optional("keepQueued", &CancelTurn::keep_queued);
}

void AnswerApproval::describe(Fields<AnswerApproval>& fields) {
  fields.required("sessionId", &AnswerApproval::session_id);
  fields.required("decision", &AnswerApproval::decision);
}

void RunResult::describe(Fields<RunResult>& fields) {
  fields.required("sessionId", &RunResult::session_id);
  fields.required("level", &RunResult::level);
  fields.required("reason", &RunResult::reason);
  fields.optional("detail", &RunResult::detail);
  fields.required("text", &RunResult::text);
  fields.required("steps", &RunResult::steps);
  fields.required("usage", &RunResult::usage);
  fields.required("sessionUsage", &RunResult::session_usage);
  fields.nullable("costUsd", &RunResult::cost_usd);
  fields.required("filesChanged", &RunResult::files_changed);
  fields.optional("mayHaveChangedMore", &RunResult::may_have_changed_more);
  fields.required("testsEdited", &RunResult::tests_edited);
  fields.required("checks", &RunResult::checks);
  fields.optional("checksAreEarlier", &RunResult::are_checks_earlier);
  fields.optional("rounds", &RunResult::rounds);
  fields.required("durationMs", &RunResult::duration_ms);
  fields.optional("stored", &RunResult::is_stored);
}

void AwaitIdle::describe(Fields<AwaitIdle>& fields) {
  fields.required("sessionId", &AwaitIdle::session_id);
}

void CloseSession::describe(Fields<CloseSession>& fields) {
  fields.required("sessionId", &CloseSession::session_id);
}

}  // namespace rein
