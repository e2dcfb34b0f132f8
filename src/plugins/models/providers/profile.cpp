#include "plugins/models/providers/profile.hpp"

#include <fnmatch.h>

namespace rein {

void ModelRule::describe(Fields<ModelRule>& fields) {
  fields.required("match", &ModelRule::match, "A model's name, with * ? and [...] as in a shell.");
  fields.optional("contextWindow", &ModelRule::context_window).at_least(1);
  fields.optional("maxTokens", &ModelRule::max_tokens).at_least(1);
  fields.optional("thinking", &ModelRule::thinking);
}

ModelRule Profile::traits_of(const std::string& model) const {
  const auto rule = std::ranges::find_if(models, [&](const ModelRule& each) {
    return ::fnmatch(each.match.c_str(), model.c_str(), FNM_CASEFOLD) == 0;
  });
  auto traits = rule == models.end() ? ModelRule{} : *rule;
  if (!traits.context_window) traits.context_window = context_window;
  if (!traits.max_tokens) traits.max_tokens = max_tokens;
  if (!traits.thinking) traits.thinking = thinking;
  return traits;
}

}  // namespace rein
