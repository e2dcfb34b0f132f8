#include "frontends/serving/content.hpp"

#include "api/method_table.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/url.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

/// A file is named by its path, which is what tools take.
std::string place_of(const Json& resource) {
  const auto uri = text_of(member(resource, "uri"));
  return uri.starts_with("file:///") ? percent_decoded(uri.substr(7)) : std::string(uri);
}

}  // namespace

Result<SendPrompt> prompt_of(std::string session_id, const Json& blocks) {
  if (!blocks.is_array()) return fail(kInvalidParams, "A prompt is a list of content blocks.");
  SendPrompt prompt{.session_id = std::move(session_id)};
  std::string attached;
  for (bool follows_text = false; const auto& block : blocks.get_array()) {
    const auto type = text_of(member(block, "type"));
    const auto& resource = member(block, "resource");
    if (type == "text" && member(block, "text").is_string()) {
      prompt.text.append(follows_text ? "\n" : "").append(text_of(member(block, "text")));
    } else if (type == "image" && member(block, "data").is_string()) {
      prompt.images.push_back({formatted("image {}", prompt.images.size() + 1),
                               std::string(text_of(member(block, "data")))});
    } else if (type == "resource_link" && member(block, "uri").is_string()) {
      prompt.text += formatted(" {} ", place_of(block));
    } else if (type == "resource" && member(resource, "text").is_string()) {
      prompt.text += formatted(" {} ", place_of(resource));
      attached += "\n\n" + in_tags("attached", formatted("{}:\n{}", place_of(resource),
                                                         text_of(member(resource, "text"))));
    } else if (type == "resource" && text_of(member(resource, "mimeType")).starts_with("image/")) {
      prompt.images.push_back({place_of(resource), std::string(text_of(member(resource, "blob")))});
    } else if (type == "resource" && member(resource, "uri").is_string()) {
      prompt.text += formatted(" {} ", place_of(resource));
    } else {
      return fail(kInvalidParams,
                  "A block of the type \"{}\" cannot be used, or lacks its content. Send text, an "
                  "image with its data, or a resource.",
                  abridged(type, 40));
    }
    follows_text = type == "text";
  }
  prompt.text += attached;
  if (trimmed(prompt.text).empty() && prompt.images.empty())
    return fail(kInvalidParams, "The prompt is empty.");
  if (trimmed(prompt.text).empty()) prompt.text = "Look at this.";
  return prompt;
}

}  // namespace rein
