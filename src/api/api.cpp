#include "api/api.hpp"

#include "api/reopen.hpp"
#include "base/base64.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "seams/images.hpp"
#include "seams/llm.hpp"
#include "seams/structured.hpp"

namespace rein {
namespace {

Result<> settle(CreateSession& params) {
  if (!params.cwd.starts_with('/')) return fail(kInvalidParams, "cwd must be an absolute path.");
  params.cwd = real_path(params.cwd);
  const auto usable =
      params.output_schema.is_null() ? Result<>() : check_answer_schema(params.output_schema);
  return usable ? usable : fail(kBadConfig, "The output schema {}", usable.error().message);
}

AgentOptions options_for(const CreateSession& params, CallConfig model) {
  return {.cwd = params.cwd, .model = std::move(model), .waits_for_work = params.is_headless};
}

Task<Result<std::vector<ImageBlock>>> attach(Agent& agent, std::vector<PromptImage> given,
                                             Stop stop) {
  if (given.empty()) co_return {};
  const auto images = agent.scope().borrow<Images>();
  if (!images) co_return fail(kBadConfig, "Images cannot be used, since their row is disabled.");
  std::vector<ImageFile> files;
  for (auto& [name, data] : given) {
    auto bytes = from_base64(data);
    if (!bytes) co_return fail(kInvalidParams, "The data of {} is not base64.", name);
    files.emplace_back(std::move(name), std::move(*bytes));
  }
  auto blocks = co_await images->attach(agent, std::move(files), std::move(stop));
  if (!blocks && blocks.error().code == kBadImage) blocks.error().code = kBadConfig;
  co_return blocks;
}

Answer<SendPrompt> prompt(OpenSession& open, SendPrompt params, Stop stop) {
  auto& agent = *open.agent;
  auto images = co_await attach(agent, std::move(params.images), std::move(stop));
  if (!images) co_return fail(images.error());
  const auto message = user_message(std::move(params.text), std::move(*images));
  open.log_restrictions();
  if (params.delivery != Delivery::inject && agent.status() == Status::idle &&
      open.summary.has_taken_a_turn())
    agent.session().append(RunBegun{});
  co_return agent.send(message, params.delivery).transform([&] { return SentPrompt{message->id}; });
}

Answer<CancelTurn> cancel(Agent& agent, CancelTurn params, Stop /*stop*/) {
  agent.cancel({StopCause::kUser, std::move(params.reason)},
               params.keep_queued ? Queued::keep : Queued::discard);
  co_return Empty{};
}

Answer<AnswerApproval> answer_question(OpenSession& open, AnswerApproval params, Stop /*stop*/) {
  if (open.questions && open.questions->answer(params.decision)) co_return Empty{};
  co_return fail(kInvalidParams, "No question {} is waiting for an answer.", params.decision.id);
}

class Methods final : public Api {
 public:
  Methods(Scope& scope, Agents& agents, ReopenServices services, Tools& tools)
      : scope_(scope), agents_(agents), services_(services), tools_(tools), sessions_(scope) {
    auto& llm = services.llm;
    add("Opens a new session.", &Methods::create);
    add("Opens a stored session, or a new branch of it.", &Methods::resume);
    add("Replies when the agent is idle, with how its work ended.", &Methods::wait);
    add("Cancels its work, and replies when its log is closed.", &Methods::close);
    table_.add<SendPrompt>("Queues a message, and replies at once.",
                           sessions_.held<SendPrompt>(std::function(prompt)));
    table_.add<CancelTurn>("Asks the running turn to end.", sessions_.held(&cancel));
    table_.add<AnswerApproval>("Answers the question of an approval/asked event.",
                               sessions_.held<AnswerApproval>(std::function(answer_question)));
    table_.add<AmendPrompt>("Changes a message that is still queued.",
                            sessions_.held(&amend_prompt));
    table_.add<GetStatus>("How the session stands.", sessions_.held(&status_of));
    table_.add<GetMessages>("The last messages in the model's view.", sessions_.held(&messages_of));
    table_.add<ListFiles>("The files that the agent can see and git does not ignore.",
                          sessions_.held(&files_of));
    table_.add<ListModels>("Asks the providers which models they have.",
                           std::bind_front(list_models, std::cref(scope), std::ref(llm)));
    table_.add<ProbeModel>("Tries a model with one small request.",
                           std::bind_front(probe_model, std::cref(scope), std::ref(llm)));
    table_.add<ListProviders>("The providers, without asking them.",
                              [&scope, &llm](ListProviders, const Stop&) {
                                return ready<Result<ModelList>>(list_providers(scope, llm));
                              });
    add_work_methods(table_, sessions_);
    add_store_methods(table_, scope, services.store);
  }

  Task<Result<Json>> call(std::string method, Json params, Stop stop) override {
    const auto lease = scope_.lease(this);
    co_return co_await table_.call(std::move(method), std::move(params), std::move(stop));
  }

  JsonObject schema() const override { return table_.schema(); }

  Result<std::shared_ptr<Subscription>> subscribe(std::string_view session_id, Seq from) override {
    return sessions_.find(session_id).transform([&](const auto& open) {
      return Subscription::open(open->agent, services_.store, from);
    });
  }

  Result<> add_tool(std::string_view session_id, const ForeignTool& tool) override {
    return sessions_.find(session_id).and_then([&](const auto& open) {
      return add_client_tool(*open->agent, tool);
    });
  }

 private:
  template <class Method>
  void add(std::string_view about, Answer<Method> (Methods::*handler)(Method, Stop)) {
    table_.add<Method>(about, std::bind_front(handler, this));
  }

  Answer<CreateSession> create(CreateSession params, Stop /*stop*/) {
    if (const auto valid = settle(params); !valid) co_return fail(valid.error());
    auto& llm = services_.llm;
    const auto model = params.model ? *params.model : llm.default_config(scope_);
    if (!model) co_return fail(model.error());
    if (const auto usable = llm.prepare(scope_, *model); !usable) co_return fail(usable.error());
    const auto& id = params.chosen_id;
    if (id.empty()) co_return keep(agents_.create(options_for(params, *model)), params);
    if (!is_session_id(id))
      co_return fail(kInvalidParams,
                     "A session's id is up to 128 letters, digits, -, _ and dots, and starts with "
                     "a letter or a digit.");
    const auto stored = co_await services_.store.open(id);
    if (stored || stored.error().code != kSessionNotFound || sessions_.find(id))
      co_return fail("SESSION_EXISTS",
                     "There is a session {} already. Resume it, or choose another id.", id);
    const SessionHeader header{.id = id, .created_at = services_.clock.now(), .cwd = params.cwd};
    co_return keep(agents_.resume({header, SessionState(header), services_.store.create(header, 0)},
                                  options_for(params, *model)),
                   params);
  }

  Answer<ResumeSession> resume(ResumeSession params, Stop /*stop*/) {
    if (const auto valid = settle(params); !valid) co_return fail(valid.error());
    auto reopened = co_await reopen_session(services_, params);
    if (!reopened) co_return fail(reopened.error());
    if (scope_.stop().requested()) co_return fail(kAborted, "rein is closing.");
    auto info = keep(agents_.resume(std::move(reopened->log), options_for(params, reopened->model)),
                     params);
    if (info) info->notes = std::move(reopened->notes);
    co_return info;
  }

  Result<SessionInfo> keep(const std::shared_ptr<Agent>& agent, const CreateSession& params) {
    sessions_.keep(agent, params);
    const auto& session = agent->session();
    const auto ready = params.output_schema.is_null()
                           ? Result<>()
                           : require_answer(*agent, tools_, {params.output_schema});
    return ready.transform([&] {
      return SessionInfo{.session_id = session.id(),
                         .model = agent->options().model,
                         .first_seq = session.first_seq_of_run(),
                         .next_seq = session.next_seq(),
                         .has_objective = session.own_fact<Pursuit>().is_unfinished()};
    });
  }

  Answer<AwaitIdle> wait(AwaitIdle params, Stop stop) {
    const auto open = sessions_.find(params.session_id);
    if (!open) co_return fail(open.error());
    auto& agent = *(*open)->agent;
    auto& store = services_.store;
    while (agent.status() != Status::idle) {
      if (stop.requested()) co_return fail(kAborted, "The wait was cancelled. The work goes on.");
      co_await (*open)->status_changed.wait(stop);
    }
    auto durable = co_await agent.idle();
    auto summary = (*open)->summary;
    if (summary.lacks_start() && durable) {
      durable = co_await agent.session().sync();
      const auto log = co_await store.open(params.session_id);
      const auto whole = log ? co_await RunSummary::of(**log) : fail(log.error());
      if (!whole) co_return fail(whole.error());
      summary = *whole;
    }
    auto result = summary.result(params.session_id, durable);
    result.session_usage = agent.session().progress().usage();
    result.is_stored = durable || co_await store.open(params.session_id);
    const auto& words = result.detail.empty() ? result.text : result.detail;
    // Any number of callers may wait for the same end.
    if (const auto steps = agent.session().progress().position();
        std::exchange((*open)->announced, steps) != steps)
      std::ignore = co_await dispatch(
          scope_, kRunEnded,
          {agent,
           formatted("The run in {} is {}. {}", agent.options().cwd, name_of(result.level), words),
           to_json(result)});
    co_return result;
  }

  Answer<CloseSession> close(CloseSession params, Stop /*stop*/) {
    const auto found = sessions_.find(params.session_id);
    if (!found) co_return fail(found.error());
    auto& open = **found;
    open.closing.request({.kind = StopCause::kDisposed});
    co_await open.call_ended.until([&] { return open.running_calls == 0; });
    co_return (co_await open.agent->dispose()).transform([] { return Empty{}; });
  }

  Scope& scope_;
  Agents& agents_;
  ReopenServices services_;
  Tools& tools_;
  OpenSessions sessions_;
  MethodTable table_;
};

Result<std::unique_ptr<Api>> apply(Scope& scope, Empty /*config*/, Agents& agents, Llm& llm,
                                   SessionStore& store, Clock& clock, Commands& /*commands*/,
                                   Tools& tools) {
  return std::make_unique<Methods>(scope, agents, ReopenServices{scope, llm, store, clock}, tools);
}

}  // namespace

Plugin api_plugin() { return make_plugin("api", &apply); }

}  // namespace rein
