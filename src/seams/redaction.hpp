#pragma once

#include <string>

#include "seams/credentials.hpp"
#include "session/session.hpp"

namespace rein {

inline constexpr std::string_view kSecretMark = "[secret hidden by rein]";

/// Puts the mark in the place of each known secret, in text that is to reach the model or the log.
void hide_secrets(Session& session, Credentials& credentials, std::string& text);
/// The same for many texts, with the secrets at hand. True if it had any.
bool hide_secrets(Session& session, const std::vector<std::string>& secrets, std::string& text);
/// The same for text that goes elsewhere, so that no session has to know.
bool hide_secrets(const std::vector<std::string>& secrets, std::string& text);

/// Whether the model may have seen the mark.
bool has_hidden_secret(const Session& session);

}  // namespace rein
