#include "plugins/bridges/mcp/config/json_splice.hpp"

#include <vector>

#include "base/text.hpp"

namespace rein::mcp {
namespace {

constexpr auto kNone = std::string::npos;

/// Positions in the text.
struct Member {
  std::string name;
  std::size_t start = 0;
  std::size_t value = 0;
  std::size_t end = 0;
  std::size_t comma = kNone;
};

struct Object {
  std::size_t open = 0;
  std::size_t close = 0;
  std::vector<Member> members;

  /// Of several, the last is the one that counts.
  const Member* find(std::string_view name) const {
    const auto found = std::ranges::find_last(members, name, &Member::name);
    return found.empty() ? nullptr : &found.front();
  }
};

std::size_t after(std::string_view text, std::string_view end, std::size_t from) {
  const auto found = text.find(end, from);
  return found == kNone ? text.size() : found + end.size();
}

/// Passes over white space, comments and a byte order mark.
std::size_t next_token(std::string_view text, std::size_t at) {
  for (;;) {
    at = std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF", at), text.size());
    if (!text.substr(at).starts_with('/')) return at;
    at = after(text, text.substr(at).starts_with("//") ? "\n" : "*/", at + 2);
  }
}

std::size_t end_of_token(std::string_view text, std::size_t at) {
  if (std::string_view("{}[],:").contains(text.at(at))) return at + 1;
  if (text[at] != '"') return std::min(text.find_first_of(" \t\r\n,]}/", at), text.size());
  for (++at; text.at(at) != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
  return at + 1;
}

std::size_t end_of_value(std::string_view text, std::size_t at) {
  for (int depth = 0;; at = next_token(text, at)) {
    if (text.at(at) == '{' || text[at] == '[') ++depth;
    if (text[at] == '}' || text[at] == ']') --depth;
    at = end_of_token(text, at);
    if (depth == 0) return at;
  }
}

Object object_at(std::string_view text, std::size_t open) {
  Object object{.open = open, .close = next_token(text, open + 1)};
  for (auto& at = object.close; text.at(at) != '}';) {
    const auto name_end = end_of_token(text, at);
    const auto name = parse_json(text.substr(at, name_end - at)).value_or(Json());
    auto& member = object.members.emplace_back(std::string(text_of(name)), at);
    member.value = next_token(text, next_token(text, name_end) + 1);
    member.end = end_of_value(text, member.value);
    at = next_token(text, member.end);
    if (text.at(at) != ',') continue;
    member.comma = at;
    at = next_token(text, at + 1);
  }
  return object;
}

Object top_of(std::string_view text) { return object_at(text, next_token(text, 0)); }

std::size_t start_of_line(std::string_view text, std::size_t at) {
  return text.substr(0, at).rfind('\n') + 1;
}

std::string indent_at(std::string_view text, std::size_t at) {
  const auto line = text.substr(start_of_line(text, at));
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

void append(std::string& text, const Object& object, std::string_view name, const Json& value) {
  const std::string newline = text.contains("\r\n") ? "\r\n" : "\n";
  const auto outer = indent_at(text, object.open);
  const auto* last = object.members.empty() ? nullptr : &object.members.back();
  const auto indent = last ? indent_at(text, last->start) : outer + "  ";
  const auto line =
      formatted("{}{}: {}{}", indent, json_text(Json(name)), json_text(value), newline);
  const auto last_line = start_of_line(text, object.close);
  if (last_line + indent_at(text, object.close).size() == object.close) {
    text.insert(last_line, line);
  } else {
    text.insert(object.close, newline + line + outer);
  }
  if (last && last->comma == kNone) text.insert(last->end, ",");
}

/// Takes its lines along, if it has them to itself.
void erase(std::string& text, const Object& object, const Member& member) {
  auto end = member.end;
  if (member.comma != kNone) text.erase(member.comma, 1);
  auto start = member.start;
  const auto line = start_of_line(text, start);
  const auto rest = text.find_first_not_of(" \t\r", end);
  if (line + indent_at(text, start).size() == start && text.at(rest) == '\n') {
    start = line;
    end = rest + 1;
  }
  text.erase(start, end - start);
  if (member.comma == kNone && object.members.size() > 1)
    text.erase(object.members[object.members.size() - 2].comma, 1);
}

}  // namespace

std::string with_member(std::string text, std::string_view parent, std::string_view name,
                        const Json& value) {
  if (const auto top = top_of(text); !top.find(parent)) append(text, top, parent, JsonObject());
  const auto top = top_of(text);
  append(text, object_at(text, top.find(parent)->value), name, value);
  return text;
}

std::string without_member(std::string text, std::string_view parent, std::string_view name) {
  for (;;) {
    const auto top = top_of(text);
    const auto* holder = top.find(parent);
    const auto object = holder ? object_at(text, holder->value) : Object();
    const auto* member = object.find(name);
    if (!member) return text;
    erase(text, object, *member);
  }
}

}  // namespace rein::mcp
