#include "plugins/bridges/mcp/config/entry.hpp"

#include <cctype>

#include "base/text.hpp"
#include "plugins/bridges/mcp/wire/mirrored_headers.hpp"

namespace rein::mcp {
namespace {

/// Anything shorter is as likely to be a common word, which would then be hidden everywhere.
constexpr std::size_t kShortestSecret = 12;
constexpr std::int64_t kLongestTimeout = 24L * 3600 * 1000;

/// People write a port or a flag as it is, where the format wants a string.
void quote(Json& value) {
  if (value.is_number() || value.is_bool()) value = json_text(value);
}

void normalise(JsonObject& entry) {
  for (auto& [key, value] : entry) {
    if (key == "args" && value.is_array()) std::ranges::for_each(value.get_array(), quote);
    if ((key == "env" || key == "headers") && value.is_object()) {
      for (auto& each : value.get_object()) quote(each.value());
    }
  }
  const auto type = lowered(text_of(member(entry, "type")));
  const bool is_implied = type.empty() && entry.contains("url") && !entry.contains("command");
  if (is_implied || type.starts_with("streamable")) entry["type"] = "http";
  if (const auto scopes =
          from_json<std::vector<std::string>>(member(member(entry, "oauth"), "scopes")))
    member_to_change(entry["oauth"], "scopes") = joined(*scopes, " ");
}

bool is_variable_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

/// What is not a variable's name stays, since it may be meant for a shell.
Result<> fill(std::string& text, const Lookup& lookup) {
  for (auto at = text.find("${"); at != std::string::npos; at = text.find("${", at)) {
    const auto end = text.find('}', at);
    if (end == std::string::npos) break;
    auto inside = text.substr(at + 2, end - at - 2);
    if (inside.starts_with("env:")) inside.erase(0, 4);
    const auto name = inside.substr(0, inside.find(":-"));
    if (!is_variable_name(name)) {
      at += 2;
      continue;
    }
    const auto found = lookup(name);
    auto value = found.value_or(std::nullopt);
    if (!value && name != inside) value = inside.substr(name.size() + 2);
    if (!value && !found) return fail(found.error());
    if (!value) {
      return fail(kBadConfig,
                  "{0} is not set. Set it, store it with rein login {0}, or give a default: "
                  "${{{0}:-default}}.",
                  name);
    }
    text.replace(at, end + 1 - at, *value);
    at += value->size();
  }
  return {};
}

bool is_named_like_a_key(std::string_view name) {
  const auto lower = lowered(name);
  return std::ranges::any_of(
      std::array{"key", "token", "secret", "password", "_pat", "authorization", "cookie"},
      [&](const char* end) { return lower.ends_with(end); });
}

}  // namespace

void OAuthClient::describe(Fields<OAuthClient>& fields) {
  fields.optional("clientId", &OAuthClient::id);
  fields.optional("clientSecret", &OAuthClient::secret);
  fields.optional("clientMetadataUrl", &OAuthClient::metadata_url);
  fields.optional("scopes", &OAuthClient::scopes);
  fields.optional("callbackPort", &OAuthClient::callback_port);
}

void Entry::describe(Fields<Entry>& fields) {
  fields.optional("type", &Entry::kind);
  fields.optional("command", &Entry::command);
  fields.optional("args", &Entry::args);
  fields.optional("env", &Entry::env);
  fields.optional("cwd", &Entry::cwd);
  fields.optional("url", &Entry::url);
  fields.optional("headers", &Entry::headers);
  fields.optional("oauth", &Entry::oauth);
  fields.optional("timeout", &Entry::timeout).range(1, kLongestTimeout);
  fields.optional("disabled", &Entry::is_disabled);
}

Result<Entry> Entry::parse(Json written) {
  if (!written.is_object())
    return fail(kBadConfig, R"(Its entry must be an object, with a "command" or a "url".)");
  normalise(written.get_object());
  Entry entry;
  if (const auto read = Codec<Entry>::read(written, entry, UnknownKeys::ignore); !read)
    return fail(kBadConfig, "In its entry, {}", read.error().message());
  if (trimmed(entry.kind == Kind::stdio ? entry.command : entry.url).empty())
    return fail(kBadConfig, R"(Its entry needs a "command", or the type "http" and a "url".)");
  for (const auto& name : std::views::keys(entry.headers)) {
    if (!is_header_name(name)) return fail(kBadConfig, "\"{}\" cannot be a header's name.", name);
  }
  for (const auto& name : std::views::keys(entry.env)) {
    if (name.empty() || name.contains('='))
      return fail(kBadConfig, "\"{}\" cannot be a variable's name.", name);
  }
  return entry;
}

std::string Entry::target() const {
  if (kind == Kind::stdio) return std::string(trimmed(command + ' ' + joined(args, " ")));
  const auto address = Url::parse(url);
  return address && !url.contains("${") ? address->origin + address->path
                                        : url.substr(0, url.find('?'));
}

std::vector<std::string> Entry::secrets() const {
  std::vector<std::string> found{oauth.secret};
  const auto address = Url::parse(url).value_or(Url());
  for (const auto& fields : {env, headers, parse_form(address.query)}) {
    for (const auto& [name, value] : fields) {
      // The last word, as in "Bearer TOKEN".
      const auto whole = trimmed(value);
      if (is_named_like_a_key(name) && !value.starts_with('/'))
        found.emplace_back(whole.substr(whole.rfind(' ') + 1));
    }
  }
  std::erase_if(found, [](const auto& each) { return each.size() < kShortestSecret; });
  return found;
}

Result<Entry> with_variables(Entry entry, const Lookup& lookup) {
  std::vector texts{&entry.command, &entry.cwd, &entry.url, &entry.oauth.id, &entry.oauth.secret};
  for (auto& each : entry.args) texts.push_back(&each);
  for (auto& each : entry.env) texts.push_back(&each.second);
  for (auto& each : entry.headers) texts.push_back(&each.second);
  for (auto* text : texts) {
    if (const auto filled = fill(*text, lookup); !filled) return fail(filled.error());
  }
  return entry;
}

Result<> check_address(const Entry& entry) {
  if (entry.kind == Kind::stdio || Url::parse(entry.url)) return {};
  return fail(kBadConfig, R"(Its "url" must start with https:// or http://, and have no spaces.)");
}

}  // namespace rein::mcp
