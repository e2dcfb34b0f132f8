#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "io/http.hpp"
#include "kernel/plugin.hpp"

namespace rein::testing {

struct Response {
  /// Each arrives in a read of its own.
  std::vector<std::string> pieces;
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  /// Stays silent after the pieces, until the reader gives up.
  bool hangs = false;
};

struct Call {
  std::string name;
  std::string arguments;
};

/// One event of a chat completions stream.
std::string chat_event(const JsonObject& delta, const char* finish = nullptr);
/// A whole reply, with an event for each word of the text. It reports 100 tokens in and 10 out.
Response reply(std::string_view text, const std::vector<Call>& calls = {},
               std::string_view reasoning = "");
Response http_error(int status, std::string_view message);

/// The far end of the plugin "http-scripted".
struct ModelScript {
  /// Answers each request. By default from `responses`, and after those with "Done.".
  std::function<Response(const HttpRequest&)> answer;
  std::vector<Response> responses;
  std::vector<std::string> bodies;
  bool keeps_bodies = true;
};

Plugin scripted_http_plugin(ModelScript& script);

}  // namespace rein::testing
