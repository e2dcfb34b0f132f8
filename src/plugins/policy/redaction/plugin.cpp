#include "plugins/policy/redaction/plugin.hpp"

#include "seams/redaction.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

void hide_in(Session& session, const std::vector<std::string>& secrets, Json& value) {
  if (auto* items = value.if_array()) {
    for (auto& item : *items) hide_in(session, secrets, item);
  } else if (auto* members = value.if_object()) {
    for (auto& each : *members) hide_in(session, secrets, each.value());
  } else if (std::string text(text_of(value)); hide_secrets(session, secrets, text)) {
    value = text;
  }
}

struct Redact {
  Task<Result<ToolOutput>> operator()(ToolCall& call, Next<ToolOutput> next) const {
    auto output = co_await std::move(next)();
    if (!output) co_return output;
    hide_secrets(call.agent.session(), credentials, output->content);
    if (call.caller) hide_in(call.agent.session(), credentials.secrets(), output->value);
    if (std::string diff(text_of(member(output->meta, "diff"))); !diff.empty()) {
      hide_secrets(call.agent.session(), credentials, diff);
      member_to_change(output->meta, "diff") = diff;
    }
    co_return output;
  }

  Credentials& credentials;
};

/// A model that rewrites a file from what it read would put the mark in the secret's place.
struct RefuseMark {
  Task<Result<>> operator()(const ToolCall& call) const {
    if (!has_hidden_secret(call.agent.session()) ||
        !json_text(call.arguments).contains(kSecretMark))
      co_return {};
    co_return fail("DENIED",
                   "Your text has \"{}\", and writing it would destroy the secret that it stands "
                   "for. Use edit on the lines around it.",
                   kSecretMark);
  }
};

Result<> apply(Scope& scope, Empty /*config*/, Credentials& credentials) {
  scope.on(kToolPostExecute, Redact{credentials});
  scope.on(kToolGuard, RefuseMark{});
  return {};
}

}  // namespace

Plugin redaction_plugin() { return make_plugin("redaction", &apply); }

}  // namespace rein
