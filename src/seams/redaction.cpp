#include "seams/redaction.hpp"

#include <algorithm>

namespace rein {
namespace {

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
      result.append(rest.substr(0, at)).append(kSecretMark);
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

}  // namespace

void hide_secrets(Session& session, Credentials& credentials, std::string& text) {
  hide_secrets(session, credentials.secrets(), text);
}

bool hide_secrets(Session& session, const std::vector<std::string>& secrets, std::string& text) {
  const bool had_any = hide_secrets(secrets, text);
  if (had_any && !has_hidden_secret(session)) session.append(SecretHidden{});
  return had_any;
}

bool hide_secrets(const std::vector<std::string>& secrets, std::string& text) {
  bool had_any = false;
  for (const auto& secret : secrets) had_any |= hide(text, secret);
  return had_any;
}

bool has_hidden_secret(const Session& session) {
  return !session.state().facts<SecretHidden>().empty();
}

}  // namespace rein
