#include "async/clock.hpp"
#include "base/ids.hpp"
#include "plugins/models/replay/offline_adapter.hpp"
#include "plugins/models/replay/plugin.hpp"

namespace rein {
namespace {

struct ScriptedCall {
  std::string name;
  Json arguments = JsonObject();

  static void describe(Fields<ScriptedCall>& fields) {
    fields.required("name", &ScriptedCall::name, "The tool to call.");
    fields.optional("arguments", &ScriptedCall::arguments);
  }
};

struct ScriptedReply {
  std::string reasoning;
  std::string text;
  std::vector<ScriptedCall> calls;

  static void describe(Fields<ScriptedReply>& fields) {
    fields.optional("reasoning", &ScriptedReply::reasoning);
    fields.optional("text", &ScriptedReply::text);
    fields.optional("calls", &ScriptedReply::calls);
  }
};

struct Config {
  std::vector<ScriptedReply> replies;
  Duration delay{};

  static void describe(Fields<Config>& fields) {
    fields.required("replies", &Config::replies, "Each has any of reasoning, text and calls.");
    fields.optional("delay", &Config::delay, "The wait before each reply.");
  }
};

std::vector<Block> blocks_of(const ScriptedReply& reply) {
  std::vector<Block> blocks;
  if (!reply.reasoning.empty()) blocks.emplace_back(ReasoningBlock{reply.reasoning});
  if (!reply.text.empty()) blocks.emplace_back(TextBlock{reply.text});
  for (const auto& call : reply.calls)
    blocks.emplace_back(ToolCallBlock{"call_" + random_id(), call.name, json_text(call.arguments)});
  return blocks;
}

class ReplayAdapter final : public OfflineAdapter {
 public:
  ReplayAdapter(Config config, Clock& clock) : config_(std::move(config)), clock_(clock) {}

  /// The history says which reply is next, so sessions that share the adapter do not disturb each
  /// other.
  Task<Finish> stream(const Request& request, const ChunkSink& sink, Stop stop) override {
    const auto played = static_cast<std::size_t>(
        std::ranges::count(request.messages, Role::assistant, &Message::role));
    if (played >= config_.replies.size()) {
      co_return Finish::failed(
          {"REPLAY_ENDED", "The script has no more replies. Add one that has no calls."});
    }
    if (!co_await clock_.sleep(config_.delay, std::move(stop)))
      co_return Finish{FinishKind::aborted};
    const auto& reply = config_.replies[played];
    co_await sink(chunks_of(blocks_of(reply)));
    co_return Finish{reply.calls.empty() ? FinishKind::stop : FinishKind::tool_calls};
  }

 private:
  Config config_;
  Clock& clock_;
};

Result<> apply(Scope& scope, Config config, Llm& llm, Clock& clock) {
  return llm.add(scope, "replay", std::make_unique<ReplayAdapter>(std::move(config), clock));
}

}  // namespace

Plugin replay_plugin() { return make_plugin("llm-replay", &apply); }

}  // namespace rein
