#include "frontends/acp/settings.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::acp {
namespace {

struct Mode {
  std::string_view id;
  std::string_view name;
  std::string_view description;
};

constexpr auto kModes =
    std::to_array<Mode>({{"default", "Work", "Changes files and runs commands"},
                         {"plan", "Plan", "Changes nothing until you accept its plan"},
                         {"read-only", "Read only", "Changes nothing"}});
constexpr std::array kEfforts{"default", "none", "low", "medium", "high", "max"};

JsonArray modes_under(const char* key) {
  JsonArray modes;
  for (const auto& [id, name, description] : kModes)
    modes.emplace_back(JsonObject{{key, id}, {"name", name}, {"description", description}});
  return modes;
}

JsonObject select(const char* id, const char* name, const char* category, std::string_view current,
                  JsonArray options) {
  return {{"id", id},
          {"name", name},
          {"category", category},
          {"type", "select"},
          {"currentValue", current},
          {"options", std::move(options)}};
}

JsonArray choices(std::vector<std::string> values, const std::string& current) {
  if (!std::ranges::contains(values, current)) values.insert(values.begin(), current);
  JsonArray options;
  for (const auto& value : values)
    options.emplace_back(JsonObject{{"value", value}, {"name", value}});
  return options;
}

Task<Result<>> set_mode(Api& api, std::string session_id, std::string mode) {
  if (!std::ranges::contains(kModes, mode, &Mode::id))
    co_return fail(kInvalidParams, "The modes are default, plan and read-only.");
  std::array commands{
      RunCommand{session_id, "plan", mode == "plan" ? "" : "off"},
      RunCommand{session_id, "permissions", mode == "read-only" ? "read-only" : "write"}};
  // The one that restricts comes first, so that a running agent is never free in between.
  if (mode == "read-only") std::ranges::reverse(commands);
  for (const auto& command : commands) {
    if (const auto done = co_await api.call(command); !done) co_return fail(done.error());
  }
  const auto status = co_await api.call(GetStatus{session_id});
  if (!status) co_return fail(status.error());
  if (mode_of(*status) != mode)
    co_return fail(kBadConfig, "The settings hold this session to reading.");
  co_return {};
}

}  // namespace

std::string_view mode_of(const SessionStatus& status) {
  if (status.is_planning) return "plan";
  return status.sandbox == "read-only" ? "read-only" : "default";
}

JsonArray config_options(const SessionStatus& status, const std::vector<std::string>& models) {
  const auto model = status.model.name();
  const auto effort = status.model.effort.empty() ? kEfforts.front() : status.model.effort;
  return {select("mode", "Mode", "mode", mode_of(status), modes_under("value")),
          select("model", "Model", "model", model, choices(models, model)),
          select("effort", "Effort", "thought_level", effort,
                 choices({kEfforts.begin(), kEfforts.end()}, effort))};
}

JsonObject settings_of(const SessionStatus& status, const std::vector<std::string>& models) {
  return {{"modes",
           JsonObject{{"currentModeId", mode_of(status)}, {"availableModes", modes_under("id")}}},
          {"configOptions", config_options(status, models)}};
}

Task<Result<>> set_option(Api& api, std::string session_id, std::string option, std::string value) {
  if (option == "mode") co_return co_await set_mode(api, std::move(session_id), std::move(value));
  // The command would take these for more than a choice.
  const bool is_choice =
      option == "effort" ? !trimmed(value).empty() : option == "model" && value.contains('/');
  if (!is_choice)
    co_return fail(kInvalidParams, R"(The option "{}" cannot be "{}".)", abridged(option, 40),
                   abridged(value, 80));
  auto done =
      co_await api.call(RunCommand{std::move(session_id), std::move(option), std::move(value)});
  if (!done && done.error().code == kBadConfig) done.error().code = kInvalidParams;
  co_return done.transform([](const CommandOutput&) {});
}

}  // namespace rein::acp
