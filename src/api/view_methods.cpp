#include "api/view_methods.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/llm.hpp"
#include "seams/sandbox.hpp"
#include "session/context_size.hpp"
#include "session/run_events.hpp"

namespace rein {
namespace {

/// About 300,000 paths.
constexpr std::size_t kLargestListing = 16U << 20U;

Task<> gather(std::string& listing, StopSource& enough, Stream stream, std::string_view bytes) {
  if (stream == Stream::out) listing += bytes;
  if (listing.size() > kLargestListing) enough.request({.kind = StopCause::kLimit});
  co_return;
}

}  // namespace

void QueuedPrompt::describe(Fields<QueuedPrompt>& fields) {
  fields.required("messageId", &QueuedPrompt::message_id);
  fields.required("text", &QueuedPrompt::text);
  fields.required("delivery", &QueuedPrompt::delivery);
}

void SessionStatus::describe(Fields<SessionStatus>& fields) {
  fields.required("model", &SessionStatus::model);
  fields.required("sandbox", &SessionStatus::sandbox);
  fields.optional("planning", &SessionStatus::is_planning);
  fields.required("contextTokens", &SessionStatus::context_tokens);
  fields.optional("contextWindow", &SessionStatus::context_window);
  fields.required("usage", &SessionStatus::usage);
  fields.optional("queued", &SessionStatus::queued);
  fields.optional("todos", &SessionStatus::todos);
  fields.required("cwd", &SessionStatus::cwd);
  fields.required("title", &SessionStatus::title);
  fields.required("running", &SessionStatus::is_running);
  fields.required("nextSeq", &SessionStatus::next_seq);
}

void GetStatus::describe(Fields<GetStatus>& fields) {
  fields.required("sessionId", &GetStatus::session_id);
}

void AmendPrompt::describe(Fields<AmendPrompt>& fields) {
  fields.required("sessionId", &AmendPrompt::session_id);
  fields.required("messageId", &AmendPrompt::message_id);
  fields.optional("text", &AmendPrompt::text);
}

void MessagePage::describe(Fields<MessagePage>& fields) {
  fields.required("messages", &MessagePage::messages);
  fields.required("earlier", &MessagePage::earlier);
  fields.required("start", &MessagePage::start);
}

void GetMessages::describe(Fields<GetMessages>& fields) {
  fields.required("sessionId", &GetMessages::session_id);
  fields.required("before", &GetMessages::before);
  fields.required("count", &GetMessages::count).at_least(1);
}

void ListFiles::describe(Fields<ListFiles>& fields) {
  fields.required("sessionId", &ListFiles::session_id);
}

Task<Result<SessionStatus>> status_of(Agent& agent, GetStatus /*params*/, Stop /*stop*/) {
  const auto& state = agent.session().state();
  const auto* sandbox = agent.scope().find<Sandbox>();
  SessionStatus status{
      .model = agent.options().model,
      .sandbox = std::string(name_of(sandbox ? sandbox->mode_of(agent) : SandboxMode::full_access)),
      .is_planning = state.fact<PlanMode>().is_on,
      .context_tokens = context_size(state),
      .usage = state.progress().usage(),
      .todos = state.fact<TodosWritten>().todos,
      .cwd = agent.options().cwd,
      .title = state.title(),
      .is_running = agent.status() == Status::running,
      .next_seq = state.next_seq()};
  if (const auto model = agent.scope().find<Llm>()->prepare(agent.scope(), status.model))
    status.context_window = model->context_window;
  for (const auto list : {InboxList::next_step, InboxList::next_turn}) {
    for (const auto& message : state.queued().list(list)) {
      if (message->source.kind != "user") continue;
      status.queued.push_back(
          {message->id, message->text(),
           list == InboxList::next_step ? Delivery::steer : Delivery::followup});
    }
  }
  co_return status;
}

Task<Result<Empty>> amend_prompt(Agent& agent, AmendPrompt params, Stop /*stop*/) {
  if (agent.amend(params.message_id,
                  params.text.empty() ? nullptr : user_message(std::move(params.text))))
    co_return Empty{};
  co_return fail("NOT_QUEUED", "That message has already gone to the model.");
}

Task<Result<MessagePage>> messages_of(Agent& agent, GetMessages params, Stop /*stop*/) {
  const auto all = agent.session().surface().nodes();
  const std::span nodes(all.begin(),
                        std::ranges::lower_bound(all, params.before, {}, &Surface::Node::origin));
  auto first = nodes.size() - std::min(nodes.size(), params.count);
  while (first > 0 && nodes[first].message->source.kind == "tool") --first;
  co_return MessagePage{
      {std::from_range, nodes.subspan(first) | std::views::transform(&Surface::Node::message)},
      first,
      nodes.empty() ? 0 : nodes[first].origin};
}

Task<Result<std::vector<std::string>>> files_of(Agent& agent, ListFiles /*params*/, Stop stop) {
  auto* subprocess = agent.scope().find<Subprocess>();
  if (!subprocess) co_return {};
  std::string listing;
  StopSource enough(stop);
  const auto ran = co_await subprocess->run(
      {agent.session().id()},
      {{"rg", "--no-config", "--files", "--hidden", "--null", "--glob=!.git"}, agent.options().cwd},
      std::bind_front(gather, std::ref(listing), std::ref(enough)), enough.stop());
  if (!ran) co_return fail(ran.error());
  listing.resize(listing.rfind('\0') + 1);
  std::vector<std::string> paths;
  for (const auto path : split(listing, '\0')) {
    if (is_utf8(path)) paths.emplace_back(path);
  }
  co_return paths;
}

}  // namespace rein
