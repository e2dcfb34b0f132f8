#include "support/scripted_http.hpp"

#include "base/text.hpp"

namespace rein::testing {
namespace {

class ScriptedResponse final : public HttpResponse {
 public:
  explicit ScriptedResponse(Response response) : response_(std::move(response)) {}

  int status() const override { return response_.status; }

  HttpHeaders headers() const override { return response_.headers; }

  Task<Result<std::string>> read(Stop stop) override {
    co_await yield();
    const bool at_end = next_ == response_.pieces.size();
    if (at_end && response_.hangs) co_await Condition().wait(stop);
    if (stop.requested()) co_return fail(kAborted, "Cancelled.");
    co_return at_end ? "" : response_.pieces[next_++];
  }

 private:
  Response response_;
  std::size_t next_ = 0;
};

class ScriptedHttp final : public Http {
 public:
  explicit ScriptedHttp(ModelScript& script) : script_(script) {}

  Task<Result<std::unique_ptr<HttpResponse>>> send(HttpRequest request, Stop stop) override {
    const auto step = script_.bodies.size();
    if (script_.keeps_bodies) script_.bodies.push_back(request.body);
    auto response = step < script_.responses.size() ? script_.responses[step] : reply("Done.");
    if (script_.answer) response = script_.answer(request);
    co_await yield();
    if (stop.requested()) co_return fail(kAborted, "Cancelled.");
    co_return std::make_unique<ScriptedResponse>(std::move(response));
  }

 private:
  ModelScript& script_;
};

std::string sse(const Json& data) { return "data: " + json_text(data) + "\n\n"; }

}  // namespace

std::string chat_event(const JsonObject& delta, const char* finish) {
  const JsonObject choice{{"delta", delta}, {"finish_reason", finish ? Json(finish) : Json()}};
  return sse(JsonObject{{"choices", JsonArray(1, choice)}});
}

Response reply(std::string_view text, const std::vector<Call>& calls, std::string_view reasoning) {
  std::string opening = chat_event({{"reasoning_content", reasoning}});
  while (!text.empty()) {
    const auto word = text.substr(0, text.find(' ', 1));
    opening += chat_event({{"content", word}});
    text.remove_prefix(word.size());
  }
  std::string ending;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const JsonObject call{
        {"index", i},
        {"id", formatted("c{}", i)},
        {"function", JsonObject{{"name", calls[i].name}, {"arguments", calls[i].arguments}}}};
    ending += chat_event({{"tool_calls", JsonArray(1, call)}});
  }
  ending += chat_event({}, calls.empty() ? "stop" : "tool_calls");
  ending +=
      sse(JsonObject{{"usage", JsonObject{{"prompt_tokens", 100}, {"completion_tokens", 10}}}});
  return {.pieces = {opening, ending + "data: [DONE]\n\n"}};
}

Response http_error(int status, std::string_view message) {
  return {.pieces = {json_text(JsonObject{{"error", JsonObject{{"message", message}}}})},
          .status = status};
}

Plugin scripted_http_plugin(ModelScript& script) {
  return make_plugin("http-scripted", [&script](Scope&, Empty) -> Result<std::unique_ptr<Http>> {
    return std::make_unique<ScriptedHttp>(script);
  });
}

}  // namespace rein::testing
