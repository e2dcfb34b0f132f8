#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/fields.hpp"
#include "kernel/scope.hpp"

namespace rein {

/// What the kernel knows of a plugin. `make_plugin` fills it in.
struct Plugin {
  std::string_view name;
  /// The service that it provides, if any.
  std::string_view provides;
  std::vector<std::string_view> needs;
  const FieldTable& (*settings)() = nullptr;
  Reading (*check)(const Json& config) = nullptr;
  /// Only with a config that `check` passed, on a scope that offers all of `needs`.
  std::function<Result<>(Scope& scope, const Json& config)> apply;
};

inline constexpr std::string_view kBadSetting = "BAD_SETTING";

/// For a plugin that cannot use one of its settings. The tree adds where that was written.
/// `problem` finishes a sentence that starts with the key.
inline std::unexpected<Error> bad_setting(std::string_view key, std::string_view problem) {
  return fail(kBadSetting, "\"{}\" {}", key, problem);
}

/// Makes a plugin of a function. Its parameters after the settings are the services that it needs,
/// and they outlive it. It returns `Result<>`, or `Result<std::unique_ptr<S>>` to provide service
/// `S`. What it registers through the scope is undone for it, so it has no teardown.
template <class Returned, class Config, class... Services>
Plugin make_plugin(std::string_view name,
                   std::function<Result<Returned>(Scope&, Config, Services&...)> apply) {
  using Settings = std::remove_cvref_t<Config>;
  Plugin plugin{.name = name, .needs = {Services::kService...}, .settings = &fields_of<Settings>};
  if constexpr (!std::is_void_v<Returned>) plugin.provides = Returned::element_type::kService;
  plugin.check = [](const Json& config) {
    Settings settings{};
    return Codec<Settings>::read(config, settings, UnknownKeys::refuse);
  };
  plugin.apply = [apply = std::move(apply)](Scope& scope, const Json& config) -> Result<> {
    auto applied = apply(scope, from_json<Settings>(config).value(), *scope.require<Services>()...);
    if constexpr (std::is_void_v<Returned>) {
      return applied;
    } else {
      if (!applied) return fail(applied.error());
      return scope.provide(Returned::element_type::kService, std::move(*applied));
    }
  };
  return plugin;
}

template <class Apply>
Plugin make_plugin(std::string_view name, Apply apply) {
  return make_plugin(name, std::function(std::move(apply)));
}

}  // namespace rein
