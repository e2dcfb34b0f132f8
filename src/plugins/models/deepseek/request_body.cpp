#include "plugins/models/deepseek/request_body.hpp"

#include "base/text.hpp"

namespace rein {
namespace {

/// Its address marks the memos that this file wrote.
constexpr char kFormat = 0;

/// A provider refuses a history whose arguments do not parse. The call's result has the error.
std::string_view sendable_arguments(const ToolCallBlock& call) {
  const auto parsed = parse_json(call.arguments);
  return parsed && parsed->is_object() ? std::string_view(call.arguments) : "{}";
}

Json assistant_json(const Message& message) {
  // With tools in the request, every assistant message needs both strings, even if they are empty.
  std::string reasoning;
  for (const auto* block : message.blocks<ReasoningBlock>()) reasoning += block->text;
  JsonObject json{
      {"role", "assistant"}, {"content", message.text()}, {"reasoning_content", reasoning}};
  JsonArray calls;
  for (const auto* call : message.blocks<ToolCallBlock>()) {
    const JsonObject function{{"name", call->name}, {"arguments", sendable_arguments(*call)}};
    calls.emplace_back(JsonObject{{"id", call->id}, {"type", "function"}, {"function", function}});
  }
  if (!calls.empty()) json["tool_calls"] = std::move(calls);
  return json;
}

Json message_json(const Message& message) {
  if (message.role == Role::assistant) return assistant_json(message);
  const auto results = message.blocks<ToolResultBlock>();
  if (results.empty()) return JsonObject{{"role", "user"}, {"content", message.text()}};
  const auto text = results.front()->text();
  return JsonObject{{"role", "tool"},
                    {"tool_call_id", results.front()->call_id},
                    {"content", text.empty() ? std::string_view("(no output)") : text}};
}

const std::string& encoded(const Message& message) {
  if (message.encoded.format != &kFormat) {
    message.encoded = {.format = &kFormat, .bytes = json_text(message_json(message))};
    message.encoded.bytes.shrink_to_fit();
  }
  return message.encoded.bytes;
}

Json settings_json(const RequestHeader& header) {
  const auto& config = header.config;
  const bool thinks = config.effort != "none";
  JsonObject json{{"model", config.model},
                  {"stream", true},
                  {"stream_options", JsonObject{{"include_usage", true}}},
                  {"thinking", JsonObject{{"type", thinks ? "enabled" : "disabled"}}}};
  if (thinks) json["reasoning_effort"] = config.effort;
  if (config.max_tokens) json["max_tokens"] = *config.max_tokens;
  JsonArray tools;
  for (const auto& tool : header.tools) {
    tools.emplace_back(JsonObject{{"type", "function"}}).get_object()["function"] = to_json(tool);
  }
  if (!tools.empty()) json["tools"] = std::move(tools);
  return json;
}

/// The body up to its first message.
const std::string& encoded(const RequestHeader& header) {
  if (header.encoded.format == &kFormat) return header.encoded.bytes;
  auto bytes = json_text(settings_json(header));
  bytes.pop_back();  // The closing brace: the messages are added as bytes.
  bytes += R"(,"messages":[)";
  if (!header.system.empty())
    bytes += json_text(JsonObject{{"role", "system"}, {"content", header.system}}) + ',';
  header.encoded = {.format = &kFormat, .bytes = std::move(bytes)};
  return header.encoded.bytes;
}

}  // namespace

std::string request_body(const Request& request) {
  auto body = encoded(*request.header);
  auto size = body.size() + 2;
  for (const auto& message : request.messages) size += encoded(*message).size() + 1;
  body.reserve(size);
  for (const auto& message : request.messages) body.append(encoded(*message)).push_back(',');
  if (body.back() == ',') body.pop_back();
  body += "]}";
  return body;
}

}  // namespace rein
