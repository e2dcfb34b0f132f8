// A session's modes and config options. Each is changed through a slash command.
#pragma once

#include "api/api.hpp"

namespace rein::acp {

std::string_view mode_of(const SessionStatus& status);
/// `models` are those to offer besides the session's own.
JsonArray config_options(const SessionStatus& status, const std::vector<std::string>& models);
/// "modes" and "configOptions", as in the reply that opens a session.
JsonObject settings_of(const SessionStatus& status, const std::vector<std::string>& models);

Task<Result<>> set_option(Api& api, std::string session_id, std::string option, std::string value);

}  // namespace rein::acp
