#include "plugins/policy/redaction/plugin.hpp"

#include <algorithm>

#include "seams/credentials.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::string_view kMark = "[secret hidden by rein]";

/// Also replaces a start or an end of the secret that is at least a third of it, as a cut leaves.
bool hide(std::string& text, std::string_view secret) {
  constexpr std::size_t kShortestPiece = 12;
  const auto least = std::min(secret.size(), std::max(kShortestPiece, secret.size() / 3));
  std::string result;
  for (const auto offset : {0UZ, secret.size() - least}) {
    std::string_view rest = text;
    const auto piece = secret.substr(offset, least);
    if (!rest.contains(piece)) continue;
    result.clear();
    for (auto at = rest.find(piece); at != std::string_view::npos; at = rest.find(piece)) {
      auto end = at + least;
      for (auto i = offset + least;
           i < secret.size() && end < rest.size() && rest[end] == secret[i]; ++i)
        ++end;
      for (auto i = offset; i > 0 && at > 0 && rest[at - 1] == secret[i - 1]; --i) --at;
      result.append(rest.substr(0, at)).append(kMark);
      rest.remove_prefix(end);
    }
    text = result.append(rest);
  }
  return !result.empty();
}

/// From here on, the model may have seen the mark.
struct SecretHidden {
  static constexpr std::string_view kType = "secret/hidden";
  static constexpr bool kIgnorable = true;
  std::string state_key = "any";

  static void describe(Fields<SecretHidden>& fields) {
    fields.required("stateKey", &SecretHidden::state_key);
  }
};

bool has_hidden(Agent& agent) { return !agent.session().state().facts<SecretHidden>().empty(); }

struct Redact {
  Task<Result<ToolOutput>> operator()(ToolCall& call, Next<ToolOutput> next) const {
    auto output = co_await std::move(next)();
    if (!output) co_return output;
    for (const auto& secret : credentials.secrets()) {
      if (hide(output->content, secret) && !has_hidden(call.agent))
        call.agent.session().append(SecretHidden{});
    }
    co_return output;
  }

  Credentials& credentials;
};

/// A model that rewrites a file from what it read would put the mark in the secret's place.
struct RefuseMark {
  Task<Result<>> operator()(const ToolCall& call) const {
    if (!has_hidden(call.agent) || !json_text(call.arguments).contains(kMark)) co_return {};
    co_return fail("DENIED",
                   "Your text has \"{}\", and writing it would destroy the secret that it stands "
                   "for. Use edit on the lines around it.",
                   kMark);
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
