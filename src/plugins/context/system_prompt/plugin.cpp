#include "plugins/context/system_prompt/plugin.hpp"

#include "base/embedded.hpp"
#include "seams/prompt.hpp"

namespace rein {
namespace {

constexpr int kAfterAllOthers = 1000;

struct Config {
  std::optional<std::string> text;
  std::optional<std::string> append;

  static void describe(Fields<Config>& fields) {
    fields.optional("text", &Config::text, "Replaces the built-in prompt.");
    fields.optional("append", &Config::append, "Goes at the end of the prompt.");
  }
};

Result<> apply(Scope& scope, const Config& config, Prompt& prompt) {
  auto persona = config.text.value_or(std::string(embedded("prompts/system.md")));
  return prompt.add(scope, "persona", {.text = std::move(persona)}).and_then([&] {
    return prompt.add(scope, "appended",
                      {.order = kAfterAllOthers, .text = config.append.value_or("")});
  });
}

struct Section {
  std::string text;

  static void describe(Fields<Section>& fields) { fields.required("text", &Section::text); }
};

Result<> add_section(Scope& scope, const Section& section, Prompt& prompt) {
  return prompt.add(scope, scope.name(), {.order = kAfterAllOthers + 1, .text = section.text});
}

}  // namespace

Plugin prompt_section_plugin() { return make_plugin("prompt-section", &add_section); }
Plugin system_prompt_plugin() { return make_plugin("system-prompt", &apply); }

}  // namespace rein
