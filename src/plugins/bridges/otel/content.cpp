#include "plugins/bridges/otel/content.hpp"

#include <algorithm>
#include <ranges>

#include "base/utf8.hpp"
#include "plugins/bridges/otel/names.hpp"
#include "seams/redaction.hpp"

namespace rein::otel {
namespace {

/// A block as the conventions' schemas for messages have it.
struct Part {
  JsonObject operator()(const TextBlock& block) const {
    return {{"type", "text"}, {"content", block.text}};
  }
  JsonObject operator()(const ReasoningBlock& block) const {
    return {{"type", "reasoning"}, {"content", block.text}};
  }
  JsonObject operator()(const ImageBlock& block) const {
    return (*this)(TextBlock{block.caption()});
  }
  JsonObject operator()(const ToolCallBlock& block) const {
    // Parsed, since an escape in the text could keep a secret from being found.
    return {{"type", "tool_call"},
            {"id", block.id},
            {"name", block.name},
            {"arguments", parse_json(block.arguments).value_or(Json(block.arguments))}};
  }
  JsonObject operator()(const ToolResultBlock& block) const {
    return {{"type", "tool_call_response"}, {"id", block.call_id}, {"response", block.text()}};
  }
};

JsonObject message_of(const char* role, const std::vector<Block>& blocks) {
  JsonArray parts;
  for (const auto& block : blocks) parts.emplace_back(std::visit(Part(), block));
  return {{"role", role}, {"parts", std::move(parts)}};
}

struct Cleaner {
  std::string operator()(std::string_view original) const {
    std::string text(original);
    hide_secrets(secrets, text);
    return abridged(text, longest_text);
  }

  void clean(Json& value) const {
    if (value.is_string()) value = (*this)(text_of(value));
    if (auto* array = value.if_array())
      for (auto& each : *array) clean(each);
    if (!value.is_object()) return;
    JsonObject object;
    for (auto& each : value.get_object())
      clean(object[(*this)(each.key())] = std::move(each.value()));
    value = std::move(object);
  }

  std::vector<std::string> secrets;
  std::size_t longest_text;
};

}  // namespace

std::string Content::cleaned(Json value) const {
  Cleaner{credentials_.secrets(), longest_text_}.clean(value);
  return value.is_string() ? std::string(text_of(value)) : json_text(value);
}

void Content::add_header(Span& span, const RequestHeader& header) const {
  if (!is_wanted_for(span)) return;
  span.attributes[key::kSystemInstructions] =
      cleaned(JsonArray(1, Part()(TextBlock{header.system})));
  JsonArray tools;
  for (const auto& tool : header.tools) {
    tools.emplace_back(JsonObject{{"type", "function"},
                                  {"name", tool.name},
                                  {"description", tool.description},
                                  {"parameters", *tool.parameters}});
  }
  span.attributes[key::kToolDefinitions] = cleaned(std::move(tools));
}

void Content::add_input(Span& span, const Request& request) const {
  if (!is_wanted_for(span)) return;
  const auto is_reply = [](const MessagePtr& each) { return each->role == Role::assistant; };
  const auto& all = request.messages;
  const auto last_reply = std::ranges::find_if(all | std::views::reverse, is_reply);
  JsonArray messages;
  for (auto at = last_reply.base(); at != all.end(); ++at)
    messages.emplace_back(
        message_of((*at)->source.kind == "tool" ? "tool" : "user", (*at)->content));
  span.attributes[key::kInputMessages] = cleaned(std::move(messages));
}

void Content::add_output(Span& span, const std::vector<Block>& reply,
                         std::string_view finish_reason) const {
  if (!is_wanted_for(span) || reply.empty()) return;
  auto message = message_of("assistant", reply);
  message["finish_reason"] = finish_reason;
  span.attributes[key::kOutputMessages] = cleaned(JsonArray(1, std::move(message)));
}

void Content::add_call(Span& span, const Json& arguments, const std::string& result) const {
  if (!is_wanted_for(span)) return;
  span.attributes[key::kCallArguments] = cleaned(arguments);
  span.attributes[key::kCallResult] = cleaned(Json(result));
}

void Content::add_error(Span& span, const std::string& message) const {
  span.error = is_wanted_for(span) ? cleaned(Json(message)) : "";
}

}  // namespace rein::otel
