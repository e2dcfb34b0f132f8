#include "plugins/policy/redaction/plugin.hpp"

#include "base/text.hpp"
#include "seams/credentials.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::string_view kMark = "[secret hidden by rein]";

struct Redact {
  Task<Result<ToolOutput>> operator()(ToolCall& /*call*/, Next<ToolOutput> next) const {
    auto output = co_await std::move(next)();
    if (!output) co_return output;
    for (const auto& secret : credentials.secrets()) {
      if (!output->content.contains(secret)) continue;
      output->content = replaced(output->content, secret, kMark);
      has_hidden = true;
    }
    co_return output;
  }

  Credentials& credentials;
  bool& has_hidden;
};

/// A model that rewrites a file from what it read would put the mark in the secret's place.
struct RefuseMark {
  Task<Result<>> operator()(const ToolCall& call) const {
    if (!has_hidden || !text_of(member(call.arguments, "content")).contains(kMark)) co_return {};
    co_return fail("DENIED",
                   "Your text has \"{}\", and writing it would destroy the secret that it stands "
                   "for. Use edit on the lines around it.",
                   kMark);
  }

  const bool& has_hidden;
};

Result<> apply(Scope& scope, Empty /*config*/, Credentials& credentials) {
  auto& has_hidden = scope.own<bool>(false);
  scope.on(kToolPostExecute, Redact{credentials, has_hidden});
  scope.on(kToolGuard, RefuseMark{has_hidden});
  return {};
}

}  // namespace

Plugin redaction_plugin() { return make_plugin("redaction", &apply); }

}  // namespace rein
