#include "plugins/bridges/otel/plugin.hpp"

#include "base/environment.hpp"
#include "base/text.hpp"
#include "plugins/bridges/otel/tracer.hpp"
#include "seams/subprocess.hpp"

namespace rein {
namespace {

struct Config {
  Duration exit_wait = std::chrono::seconds(2);

  static void describe(Fields<Config>& fields) {
    fields.optional("exitWait", &Config::exit_wait,
                    "How long the last batch may take when rein ends.");
  }
};

/// Whether or not anything is exported. The whole of a variable is not made a known secret, since
/// its start, such as "authorization", would then be taken out of every file that the model reads.
void guard_headers(Scope& scope, Credentials& credentials) {
  bool has_any = false;
  std::size_t lent = 0;
  for (const std::string_view variable : own_variables({})) {
    const auto equals = variable.find('=');
    if (!otel::holds_headers(variable.substr(0, equals))) continue;
    has_any = true;
    for (auto& secret : otel::secrets_in_headers(variable.substr(equals + 1))) {
      auto name = formatted("OTLP header {}", ++lent);
      credentials.lend(name, std::move(secret));
      scope.defer([&credentials, name = std::move(name)] { credentials.lend(name, std::nullopt); });
    }
  }
  if (!has_any) return;
  scope.on(kChildEnvironment, [](Environment& inherited) {
    std::erase_if(inherited, [](const auto& each) { return otel::holds_headers(each.first); });
  });
}

Result<> apply(Scope& scope, Config config, Http& http, Credentials& credentials) {
  guard_headers(scope, credentials);
  const auto variables = otel::Variables::read();
  for (const auto& warning : variables.warnings) scope.report({.message = warning});
  if (!variables.traces && !variables.metrics) return {};
  auto& exporter = scope.own<otel::Exporter>(scope, http, variables, config.exit_wait);
  const otel::Content content(credentials, variables.has_content, variables.longest_text);
  scope.own<otel::Tracer>(scope, exporter, content, variables);
  return {};
}

}  // namespace

Plugin otel_plugin() { return make_plugin("otel", &apply); }

}  // namespace rein
