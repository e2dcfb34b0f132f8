#include "api/api.hpp"

#include "api/questions.hpp"
#include "api/reopen.hpp"
#include "api/run_summary.hpp"
#include "base/base64.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "seams/images.hpp"
#include "seams/llm.hpp"
#include "seams/reloading.hpp"
#include "seams/structured.hpp"

namespace rein {
namespace {

constexpr std::string_view kInvalidParams = "INVALID_PARAMS";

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

class MethodTable final : public Api {
 public:
  MethodTable(Scope& scope, Agents& agents, Llm& llm, SessionStore& store, Clock& clock,
              Commands& commands, Tools& tools)
      : scope_(scope),
        agents_(agents),
        llm_(llm),
        store_(store),
        clock_(clock),
        commands_(commands),
        tools_(tools) {
    add(&MethodTable::create);
    add(&MethodTable::resume);
    add_for_agent<SendPrompt>(std::bind_front(&MethodTable::prompt, this));
    add(&MethodTable::cancel);
    add(&MethodTable::answer);
    add(&MethodTable::wait);
    add(&MethodTable::close);
    add_for_agent<ListCommands>(std::bind_front(&MethodTable::list_commands, this));
    add_for_agent<RunCommand>(std::bind_front(&MethodTable::run_command, this));
    add(&MethodTable::models);
    add(&MethodTable::probe);
    add(&MethodTable::providers);
    add_for_agent<AmendPrompt>(&amend_prompt);
    add_for_agent<GetStatus>(&status_of);
    add_for_agent<GetMessages>(&messages_of);
    add_for_agent<ListFiles>(&files_of);
    scope.on(kAgentDisposed, [this](Agent& agent) { sessions_.erase(agent.session().id()); });
  }

  Task<Result<Json>> call(std::string method, Json params, Stop stop) override {
    const auto lease = scope_.lease(this);
    const auto found = methods_.find(method);
    if (found == methods_.end()) {
      const auto names = std::views::keys(methods_);
      co_return fail("UNKNOWN_METHOD", "There is no method \"{}\". {}", method,
                     suggestion(method, {names.begin(), names.end()}));
    }
    co_return co_await guarded([&] { return found->second(std::move(params), stop); });
  }

  Result<std::shared_ptr<Subscription>> subscribe(std::string_view session_id, Seq from) override {
    return find(session_id).transform([&](const Open& open) {
      return Subscription::open(open.agent, store_, from);
    });
  }

 private:
  /// Plugins drop what they keep of an agent before its leases end, so closing waits for these.
  struct Calls {
    std::size_t running = 0;
    StopSource closing;
    Condition ended;
  };

  struct Open {
    std::shared_ptr<Agent> agent;
    std::shared_ptr<RunSummary> summary;
    std::shared_ptr<Questions> questions;
    RunRestrictions restrictions;
    std::shared_ptr<Calls> calls = std::make_shared<Calls>();

    void log_restrictions() const {
      auto& session = agent->session();
      if (session.state().restrictions() != restrictions) session.append(restrictions);
    }
  };

  template <class Method>
  using Answer = Task<Result<typename Method::Reply>>;
  template <class Method>
  using Handler = std::function<Answer<Method>(Method, Stop)>;
  template <class Method>
  using AgentHandler = std::function<Answer<Method>(Agent&, Method, Stop)>;

  template <class Method>
  void add(Answer<Method> (MethodTable::*handler)(Method, Stop)) {
    methods_.emplace(Method::kMethod,
                     std::bind_front(&handle<Method>, std::bind_front(handler, this)));
  }

  /// For a method on the agent of the session that it names, which stays open until it returns.
  template <class Method>
  void add_for_agent(AgentHandler<Method> handler) {
    methods_.emplace(
        Method::kMethod,
        std::bind_front(&handle<Method>, std::bind_front(&MethodTable::with_agent<Method>, this,
                                                         std::move(handler))));
  }

  template <class Method>
  Answer<Method> with_agent(AgentHandler<Method> handler, Method params, Stop stop) {
    const auto open = find(params.session_id);
    if (!open) co_return fail(open.error());
    const auto lease = open->agent->scope().lease(open->agent.get());
    auto& calls = *open->calls;
    const auto closing = calls.closing.stop();
    if (!lease || closing.requested())
      co_return fail("SESSION_CLOSED", "Session {} is closed.", params.session_id);
    StopSource own(stop);
    const StopCallback link(closing.token(), [&] { own.request(closing.cause()); });
    ++calls.running;
    auto reply =
        co_await guarded([&] { return handler(*open->agent, std::move(params), own.stop()); });
    --calls.running;
    calls.ended.notify();
    co_return reply;
  }

  template <class Method>
  static Task<Result<Json>> handle(Handler<Method> handler, Json json, Stop stop) {
    auto params = from_json<Method>(json);
    if (!params)
      co_return fail(kInvalidParams, "{}: {}", Method::kMethod, params.error().message());
    co_return (co_await handler(std::move(*params), std::move(stop)))
        .transform(&to_json<typename Method::Reply>);
  }

  Result<Open> find(std::string_view session_id) const {
    const auto found = sessions_.find(session_id);
    if (found == sessions_.end())
      return fail("UNKNOWN_SESSION", "No session {} is open.", session_id);
    return found->second;
  }

  Task<Result<SessionInfo>> create(CreateSession params, Stop /*stop*/) {
    if (const auto valid = settle(params); !valid) co_return fail(valid.error());
    const auto model = params.model ? *params.model : llm_.default_config(scope_);
    if (!model) co_return fail(model.error());
    if (const auto usable = llm_.prepare(scope_, *model); !usable) co_return fail(usable.error());

    co_return keep(agents_.create(options_for(params, *model)), params);
  }

  Task<Result<SessionInfo>> resume(ResumeSession params, Stop /*stop*/) {
    if (const auto valid = settle(params); !valid) co_return fail(valid.error());
    auto reopened = co_await reopen_session({scope_, llm_, store_, clock_}, params);
    if (!reopened) co_return fail(reopened.error());
    if (scope_.stop().requested()) co_return fail(kAborted, "rein is closing.");
    auto info = keep(agents_.resume(std::move(reopened->log), options_for(params, reopened->model)),
                     params);
    if (info) info->notes = std::move(reopened->notes);
    co_return info;
  }

  Result<SessionInfo> keep(const std::shared_ptr<Agent>& agent, const CreateSession& params) {
    auto& scope = agent->scope();
    const auto summary = std::make_shared<RunSummary>();
    scope.on(kSessionEvent, [summary](const Logged& logged) { summary->apply(logged.event); });
    const auto questions = params.interactive ? std::make_shared<Questions>(scope) : nullptr;
    scope.defer([questions] {});
    const auto& session = agent->session();
    sessions_.emplace(session.id(), Open{agent, summary, questions, params.restrictions});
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

  Task<Result<std::vector<ImageBlock>>> attach(Agent& agent, std::vector<PromptImage> given,
                                               Stop stop) {
    if (given.empty()) co_return {};
    auto* images = scope_.find<Images>();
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

  Task<Result<SentPrompt>> prompt(Agent& agent, SendPrompt params, Stop stop) {
    auto images = co_await attach(agent, std::move(params.images), std::move(stop));
    const auto open = images ? find(params.session_id) : fail(images.error());
    if (!open) co_return fail(open.error());
    const auto message = user_message(std::move(params.text), std::move(*images));
    open->log_restrictions();
    if (params.delivery != Delivery::inject && agent.status() == Status::idle &&
        open->summary->has_taken_a_turn())
      agent.session().append(RunBegun{});
    co_return agent.send(message, params.delivery).transform([&] {
      return SentPrompt{message->id};
    });
  }

  static Task<> prepare_commands(Agent& agent) {
    if (agent.status() == Status::idle) co_await take_up_edits(agent.scope());
    if (agent.status() == Status::idle)
      std::ignore = co_await dispatch(agent.scope(), kBeforeCommand, agent);
  }

  Task<Result<std::vector<CommandInfo>>> list_commands(Agent& agent, ListCommands params,
                                                       Stop /*stop*/) {
    if (params.has_offers) co_await prepare_commands(agent);
    std::vector<CommandInfo> all;
    for (const auto& [name, rank, command] : commands_.visible(agent.scope())) {
      all.push_back({name, command->usage, command->description});
      if (!params.has_offers || !command->offers) continue;
      for (auto& [word, description] : command->offers(agent))
        all.push_back({formatted("{} {}", name, word), "[...]", std::move(description)});
    }
    co_return all;
  }

  Task<Result<CommandOutput>> run_command(Agent& agent, RunCommand params, Stop stop) {
    const auto& scope = agent.scope();
    co_await prepare_commands(agent);
    const auto command = commands_.find(scope, params.name);
    if (!command)
      co_return fail(kBadConfig, "There is no command /{}. {}", params.name,
                     suggestion(params.name, commands_.names(scope)));

    auto output = co_await command->run(
        {agent, valid_utf8(std::string(trimmed(params.arguments))), std::move(stop)});
    if (const auto open = find(params.session_id); open && output && output->has_begun)
      open->log_restrictions();
    co_return output;
  }

  Task<Result<ModelList>> models(ListModels params, Stop stop) {
    return list_models(scope_, llm_, std::move(params), std::move(stop));
  }

  Task<Result<ProbeResult>> probe(ProbeModel params, Stop stop) {
    return probe_model(scope_, llm_, std::move(params), std::move(stop));
  }

  Task<Result<ModelList>> providers(ListProviders /*params*/, Stop /*stop*/) {
    co_return list_providers(scope_, llm_);
  }

  Task<Result<Empty>> cancel(CancelTurn params, Stop /*stop*/) {
    const auto open = find(params.session_id);
    if (!open) co_return fail(open.error());
    open->agent->cancel({StopCause::kUser, std::move(params.reason)},
                        params.keep_queued ? Queued::keep : Queued::discard);
    co_return Empty{};
  }

  Task<Result<Empty>> answer(AnswerApproval params, Stop /*stop*/) {
    const auto open = find(params.session_id);
    if (!open) co_return fail(open.error());
    if (open->questions && open->questions->answer(params.decision)) co_return Empty{};
    co_return fail(kInvalidParams, "No question {} is waiting for an answer.", params.decision.id);
  }

  Task<Result<RunResult>> wait(AwaitIdle params, Stop /*stop*/) {
    const auto open = find(params.session_id);
    if (!open) co_return fail(open.error());
    auto& agent = *open->agent;
    auto durable = co_await agent.idle();
    auto summary = *open->summary;
    if (summary.lacks_start() && durable) {
      durable = co_await agent.session().sync();
      const auto log = co_await store_.open(params.session_id);
      const auto whole = log ? co_await RunSummary::of(**log) : fail(log.error());
      if (!whole) co_return fail(whole.error());
      summary = *whole;
    }
    auto result = summary.result(params.session_id, durable);
    result.session_usage = agent.session().progress().usage();
    result.is_stored = durable || co_await store_.open(params.session_id);
    const auto& words = result.detail.empty() ? result.text : result.detail;
    std::ignore = co_await dispatch(
        scope_, kRunEnded,
        {agent,
         formatted("The run in {} is {}. {}", agent.options().cwd, name_of(result.level), words),
         to_json(result)});
    co_return result;
  }

  Task<Result<Empty>> close(CloseSession params, Stop /*stop*/) {
    const auto open = find(params.session_id);
    if (!open) co_return fail(open.error());
    auto& calls = *open->calls;
    calls.closing.request({.kind = StopCause::kDisposed});
    co_await calls.ended.until([&] { return calls.running == 0; });
    co_return (co_await open->agent->dispose()).transform([] { return Empty{}; });
  }

  Scope& scope_;
  Agents& agents_;
  Llm& llm_;
  SessionStore& store_;
  Clock& clock_;
  Commands& commands_;
  Tools& tools_;
  std::map<std::string, std::function<Task<Result<Json>>(Json, Stop)>, std::less<>> methods_;
  std::map<std::string, Open, std::less<>> sessions_;
};

Result<std::unique_ptr<Api>> apply(Scope& scope, Empty /*config*/, Agents& agents, Llm& llm,
                                   SessionStore& store, Clock& clock, Commands& commands,
                                   Tools& tools) {
  return std::make_unique<MethodTable>(scope, agents, llm, store, clock, commands, tools);
}

}  // namespace

Plugin api_plugin() { return make_plugin("api", &apply); }

}  // namespace rein
