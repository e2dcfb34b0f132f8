// A tool whose body is in another process: a plugin's, or a client's.
#pragma once

#include "seams/tool.hpp"

namespace rein {

struct ToolEntry {
  std::string name;
  std::string description;
  Json parameters = JsonObject{{"type", "object"}, {"properties", JsonObject()}};
  Json returns;
  bool is_read_only = false;
  bool is_listed = false;
  std::optional<std::int64_t> timeout_ms;

  /// Whether every provider would take it, and rein can hold arguments to its schema.
  Result<> check() const;
  static void describe(Fields<ToolEntry>& fields);
};

struct ToolAnswer {
  std::string content;
  Json value;

  static void describe(Fields<ToolAnswer>& fields);
};

/// For the name of a tool, a command or a provider. `noun` is for the error.
Result<> check_plain_name(std::string_view noun, std::string_view name);

class ForeignTool final : public Tool {
 public:
  /// Gives a `ToolAnswer` as JSON.
  using Body = std::function<Task<Result<Json>>(const ToolCall&)>;

  /// Only with an entry that passed its check.
  ForeignTool(ToolEntry entry, Body body);

  Json value_schema() const override { return entry_.returns; }
  Reading check(const Json& arguments) const override;
  Task<Result<ToolOutput>> run(ToolCall& call) const override;

 private:
  ToolEntry entry_;
  Body body_;
};

}  // namespace rein
