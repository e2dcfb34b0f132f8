#include "plugins/models/replay/plugin.hpp"
#include "plugins/models/replay/recording.hpp"
#include "plugins/models/replay/rerun.hpp"

namespace rein {
namespace {

class LogReplays final : public Replays {
 public:
  explicit LogReplays(RerunServices services) : services_(services) {}

  Task<Result<>> for_each_request(LogReader& log, std::function<Task<Result<>>(std::string)> take,
                                  Stop stop) override {
    Recording recording(log);
    Result<> all_known;
    while (!stop.requested()) {
      const auto step = co_await recording.next();
      if (!step) co_return fail(step.error());
      if (!*step) co_return all_known;
      for (const auto& request : step->value().requests) {
        const auto& provider = request.header->config.provider;
        const auto adapter = services_.llm.find(services_.scope, provider);
        if (!adapter) {
          all_known = fail("NO_ADAPTER",
                           "The requests to {} were left out, since no adapter here encodes them.",
                           provider);
        } else if (auto taken = co_await take((*adapter)->body_of(request)); !taken) {
          co_return taken;
        }
      }
    }
    co_return fail(kAborted, "{}", stop.cause().reason);
  }

  Task<Result<RerunReport>> rerun(LogReader& log, RerunOptions options) override {
    return rerun_recording(services_, log, std::move(options));
  }

 private:
  RerunServices services_;
};

Result<std::unique_ptr<Replays>> apply(Scope& scope, Empty /*config*/, Agents& agents, Llm& llm,
                                       SessionStore& store) {
  return std::make_unique<LogReplays>(RerunServices{scope, agents, llm, store});
}

}  // namespace

Plugin replays_plugin() { return make_plugin("replays", &apply); }

}  // namespace rein
