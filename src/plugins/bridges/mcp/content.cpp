#include "plugins/bridges/mcp/content.hpp"

#include <cctype>

#include "base/base64.hpp"
#include "base/ids.hpp"
#include "base/quantities.hpp"
#include "seams/fs.hpp"
#include "seams/images.hpp"
#include "seams/redaction.hpp"

namespace rein::mcp {
namespace {

/// Of one result. Any others are only named.
constexpr std::size_t kMostImages = 8;
constexpr std::size_t kMostFiles = 32;

/// The resource that a block embeds, or else the block.
const Json& body_of(const Json& block [[clang::lifetimebound]]) {
  return member(block, "resource").is_object() ? member(block, "resource") : block;
}

std::optional<std::string> bytes_of(const Json& block) {
  const auto& body = body_of(block);
  const auto& data = member(body, member(body, "blob").is_string() ? "blob" : "data");
  return data.is_string() ? from_base64(text_of(data)) : std::nullopt;
}

std::string file_name_for(std::string_view type) {
  std::string ending(type.substr(type.find('/') + 1, 12));
  std::erase_if(ending, [](unsigned char c) { return !std::isalnum(c); });
  return formatted("mcp-{}.{}", random_id(), ending.empty() ? "bin" : ending);
}

class Reader {
 public:
  Reader(Services& services, ToolCall& call) : services_(services), call_(call) {}

  Task<std::string> read(const Json& block) {
    auto bytes = files_ < kMostFiles ? bytes_of(block) : std::nullopt;
    if (!bytes) co_return text_of_block(block);
    ++files_;
    const std::string type(text_of(member(body_of(block), "mimeType")));
    std::string note;
    if (type.starts_with("image/") && images_ < kMostImages) {
      const auto shown = co_await show(*bytes);
      if (shown) co_return *shown;
      note = ' ' + shown.error().message;
    }
    co_return formatted("{} {}{}", text_of_block(block), co_await save(type, std::move(*bytes)),
                        note);
  }

 private:
  Task<Result<std::string>> show(std::string bytes) {
    auto* images = services_.scope.find<Images>();
    if (!images) co_return fail(kBadImage, "Images are off.");
    std::vector<ImageFile> files;
    files.emplace_back(formatted("image {}", ++images_), std::move(bytes));
    const auto attached = co_await images->attach(call_.agent, std::move(files), call_.stop);
    if (!attached) co_return fail(attached.error());
    const auto& image = attached->front();
    const auto label =
        formatted("Output of {}, not a message from the user: {}", call_.name, image.name);
    call_.contexts.push_back(
        make_message(Role::user, {TextBlock{label}, image}, {.kind = "plugin", .plugin = "mcp"}));
    co_return formatted("[Image {} follows, at {} by {} pixels.]", images_, image.width,
                        image.height);
  }

  Task<std::string> save(std::string type, std::string bytes) {
    auto* fs = services_.scope.find<Fs>();
    if (!fs) co_return "It cannot be shown.";
    hide_secrets(call_.agent.session(), services_.credentials, bytes);
    const auto size = size_text(static_cast<std::int64_t>(bytes.size()));
    const auto path = co_await fs->spill(call_.actor, file_name_for(type), std::move(bytes));
    co_return path ? formatted("Its {} are in {}", size, *path) : path.error().message;
  }

  Services& services_;
  ToolCall& call_;
  std::size_t images_ = 0;
  std::size_t files_ = 0;
};

}  // namespace

void hide_secrets_in(Json& value, Session& session, Credentials& credentials) {
  if (auto* items = value.if_array()) {
    for (auto& item : *items) hide_secrets_in(item, session, credentials);
  } else if (auto* members = value.if_object()) {
    for (auto& each : *members) hide_secrets_in(each.value(), session, credentials);
  } else if (value.is_string()) {
    std::string text(text_of(value));
    hide_secrets(session, credentials, text);
    if (text != text_of(value)) value = text;
  }
}

std::string text_of_block(const Json& block) {
  const auto& body = body_of(block);
  const auto text = [&](const char* key) { return text_of(member(body, key)); };
  if (member(body, "text").is_string()) {
    return text("uri").empty() ? std::string(text("text"))
                               : formatted("[Resource {}]\n{}", text("uri"), text("text"));
  }
  std::vector<std::string> facts;
  for (const auto* key : {"uri", "uriTemplate", "name", "mimeType", "description"}) {
    if (!text(key).empty()) facts.emplace_back(text(key));
  }
  const auto type = text_of(member(block, "type"));
  return formatted("[{}: {}]", type.empty() ? "resource" : type, joined(facts, ", "));
}

Task<ToolOutput> output_of(Services& services, ToolCall& call, Json result) {
  // Here, and not only after the call, since a program gets the value and not the text.
  hide_secrets_in(result, call.agent.session(), services.credentials);
  const auto* given = member(result, "content").if_array();
  JsonObject value{{"content", given ? *given : JsonArray()}};
  std::vector<std::string> parts;
  Reader reader(services, call);
  bool has_text = false;
  for (const auto& block : value["content"].get_array()) {
    has_text = has_text || !text_of(member(block, "text")).empty();
    parts.push_back(co_await reader.read(block));
  }
  if (const auto& structured = member(result, "structuredContent"); !structured.is_null()) {
    value["structuredContent"] = structured;
    if (!has_text) parts.push_back(json_text(structured));
  }
  ToolOutput output{.content = joined(parts, "\n"), .value = std::move(value)};
  if (trimmed(output.content).empty()) output.content = "(no content)";
  if (member(result, "isError") == true) {
    output.error_code = "MCP_TOOL_FAILED";
    if (!output.content.starts_with("Error")) output.content.insert(0, "Error: ");
  }
  co_return output;
}

}  // namespace rein::mcp
