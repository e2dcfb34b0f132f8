#include "frontends/serving/options.hpp"

#include "api/method_table.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::string_view kRows = "rows";

std::string key_of(const Option& option) {
  std::string key;
  for (const auto word : split(std::string_view(option.name).substr(2), '-')) {
    key += key.empty() ? word.front() : static_cast<char>(std::toupper(word.front()));
    key += word.substr(1);
  }
  return key;
}

JsonObject schema_of(const Option& option) {
  const std::string_view placeholder = option.placeholder;
  if (option.takes == Takes::none) return Codec<bool>::schema();
  if (option.takes == Takes::many) return Codec<std::vector<std::string>>::schema();
  if (placeholder == "N") return Codec<std::int64_t>::schema();
  return placeholder == "USD" ? Codec<double>::schema() : Codec<std::string>::schema();
}

Reading add_flags(SessionFlags& all, const Option& option, const Json& value) {
  if (option.takes == Takes::none) {
    return from_json<bool>(value).transform([&](bool is_set) {
      if (is_set) all.flags.emplace_back(option.name, "");
    });
  }
  for (const auto& each :
       option.takes == Takes::many && value.is_array() ? value.get_array() : JsonArray(1, value)) {
    if (!each.is_string() && !each.is_number()) return mismatch(each, schema_of(option));
    all.flags.emplace_back(option.name, each.is_string()
                                            ? std::string(text_of(each))
                                            : formatted("{}", each.to_number<double>()));
    if (const auto whole = integer_of(each)) all.flags.back().second = std::to_string(*whole);
  }
  return {};
}

}  // namespace

Result<SessionFlags> flags_of(const Json& options, std::span<const Option> known) {
  if (options.is_null()) return {};
  if (!options.is_object()) return fail(kInvalidParams, R"("options" must be an object.)");
  SessionFlags all{.rows = member(options, kRows)};
  for (const auto& [name, value] : options.get_object()) {
    const std::string key = abridged(name, 80);
    if (key == kRows || value.is_null()) continue;
    const auto option = std::ranges::find(known, key, key_of);
    if (option == known.end())
      return fail(kInvalidParams, "There is no option \"{}\". {}", key,
                  suggestion(key, {std::from_range, known | std::views::transform(key_of)}));
    if (auto added = add_flags(all, *option, value); !added)
      return fail(kInvalidParams, "The option {}", std::move(added.error()).under(key).message());
  }
  std::ranges::stable_sort(all.flags, {}, &std::pair<std::string, std::string>::first);
  return all;
}

JsonObject options_schema(std::span<const Option> known) {
  JsonObject properties;
  for (const auto& option : known) {
    auto schema = schema_of(option);
    schema["description"] = formatted("{}.", std::string_view(option.help));
    properties[key_of(option)] = std::move(schema);
  }
  properties[kRows] = JsonObject{{"type", "array"},
                                 {"items", JsonObject{{"type", "object"}}},
                                 {"description", "A patch, given in place."}};
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"description", "The flags of rein run, for this session."}};
}

}  // namespace rein
