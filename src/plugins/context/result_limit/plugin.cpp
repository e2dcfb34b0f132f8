#include "plugins/context/result_limit/plugin.hpp"

#include "seams/bounded_output.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

struct Config {
  std::size_t max_bytes = 64'000;

  static void describe(Fields<Config>& fields) {
    fields.optional("maxBytes", &Config::max_bytes, "The longest result that the model gets whole.")
        .at_least(1000);
  }
};

struct LimitResult {
  Task<Result<ToolOutput>> operator()(ToolCall& call, Next<ToolOutput> next) const {
    auto output = co_await std::move(next)();
    if (!output || call.caller || output->content.size() <= max_bytes) co_return output;
    BoundedOutput bounded(fs, call.actor, "result", max_bytes);
    co_await bounded.add(output->content);
    output->content = co_await bounded.finish();
    co_return output;
  }

  Fs& fs;
  std::size_t max_bytes;
};

Result<> apply(Scope& scope, Config config, Fs& fs) {
  scope.on(kToolPostExecute, LimitResult{fs, config.max_bytes}, Phase::first);
  return {};
}

}  // namespace

Plugin result_limit_plugin() { return make_plugin("result-limit", &apply); }

}  // namespace rein
