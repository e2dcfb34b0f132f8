// What the three APIs have in common: a body that ends in the history, and a stream of events.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/http.hpp"
#include "model/request.hpp"
#include "plugins/models/providers/profile.hpp"
#include "plugins/models/providers/reply_decoder.hpp"

namespace rein {

/// Whom a request is for.
struct Target {
  Target(const Profile& its_profile, const CallConfig& its_config);

  /// What the provider attached to a block of a message, or null. Only the model that wrote the
  /// message is given it.
  const Json& native_of(const Message& message, std::size_t block) const;

  const Profile& profile;
  const CallConfig& config;
  Thinking thinking;
};

struct Wire {
  /// After the provider's address.
  const char* path;
  const char* key_header;
  HttpHeaders (*headers)(const Target& target);
  /// The request without its messages. Its last member is the array that they are added to.
  JsonObject (*opening)(const Target& target, const RequestHeader& header);
  /// What a message adds to that array, or with `groups_by_role`, to the content of its last item.
  JsonArray (*items)(const Target& target, const Message& message);
  bool groups_by_role = false;
  std::unique_ptr<ReplyDecoder> (*decoder)(const Request& request);
};

const Wire& wire_of(WireApi api);

/// The same request always gives the same bytes, and each message is encoded only once, however
/// often it is sent.
std::string request_body(const Profile& profile, const Request& request);

// Forms that every provider accepts, whoever wrote the call.

/// The arguments, or "{}" if they are not a JSON object. The call's result has the error.
std::string_view sendable_arguments(const ToolCallBlock& call);
std::string sendable_name(const ToolCallBlock& call);
/// Distinct ids stay distinct.
std::string sendable_id(const std::string& id);
std::string sendable_text(const ToolResultBlock& result);

}  // namespace rein
