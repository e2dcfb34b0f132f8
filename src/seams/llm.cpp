#include "seams/llm.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "kernel/plugin.hpp"

namespace rein {
namespace {

Task<Result<Finish>> ask(Adapter& adapter, const ModelCall& call) {
  if (call.stop.requested()) co_return Finish{.kind = FinishKind::aborted};
  co_return co_await adapter.stream(call.request, call.sink, call.stop);
}

}  // namespace

Result<CallConfig> model_setting(const std::string& name, std::string effort) {
  const auto slash = name.find('/');
  if (slash == std::string::npos || slash == 0 || slash + 1 == name.size()) {
    return bad_setting(
        "model",
        formatted("must be PROVIDER/MODEL, such as deepseek/deepseek-flash, not \"{}\".", name));
  }
  return CallConfig{lowered(name.substr(0, slash)), name.substr(slash + 1), std::move(effort)};
}

Result<CallConfig> Llm::default_config(const Scope& from) const {
  if (!preferred_.provider.empty()) return preferred_;
  auto adapters = adapters_.visible(from);
  std::ranges::sort(adapters, {}, &Registry<Adapter>::Visible::rank);
  std::vector<std::string> remedies;
  for (const auto& adapter : adapters) {
    const auto model = adapter.value->default_model();
    if (model) return CallConfig{adapter.name, *model, preferred_.effort};
    if (!model.error().message.empty()) remedies.push_back(model.error().message);
  }
  remedies.emplace_back(adapters.empty()
                            ? "Enable a row with an adapter, such as llm-deepseek."
                            : "rein login can store a key, and --model names any other provider.");
  return fail(kBadConfig, "No model is configured. {}", joined(remedies, " "));
}

Result<Leased<Adapter>> Llm::find(const Scope& from, const std::string& provider) const {
  if (auto adapter = adapters_.find(from, provider)) return adapter;
  return fail(kBadConfig, "There is no provider \"{}\". {}", provider,
              suggestion(provider, adapters_.names(from)));
}

Result<PreparedCall> Llm::prepare(const Scope& from, CallConfig config) const {
  auto adapter = find(from, config.provider);
  if (!adapter) return fail(adapter.error());
  auto resolved = (*adapter)->resolve(std::move(config));
  if (!resolved) return fail(resolved.error());
  ModelCheck check{*resolved};
  emit(from, kModelCheck, check);
  if (!check.verdict) return fail(check.verdict.error());
  return PreparedCall{std::move(*resolved), std::move(*adapter)};
}

Task<> stream_reply(const Scope& from, Adapter& adapter, ModelCall call) {
  const auto sink = call.sink;
  auto finish = co_await dispatch(from, kLlmStream, call, [&] { return ask(adapter, call); });
  co_await sink(
      {FinishChunk{finish ? std::move(*finish) : Finish::failed(Failure::of(finish.error()))}});
}

}  // namespace rein
