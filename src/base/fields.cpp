#include "base/fields.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestKey = 80;

std::unexpected<FieldError> wrong(std::string_view key, std::string problem) {
  return std::unexpected(
      FieldError{.path = abridged(key, kLongestKey), .problem = std::move(problem)});
}

std::string with_doc(std::string problem, std::string_view doc) {
  return doc.empty() ? std::move(problem) : formatted("{} ({})", problem, doc);
}

}  // namespace

JsonObject Field::schema() const {
  auto result = schema_();
  if (always_written_) result["type"] = JsonArray{result["type"], "null"};
  if (least_) result["minimum"] = *least_;
  if (most_) result["maximum"] = *most_;
  if (not_empty_) result["minLength"] = 1;
  if (!doc_.empty()) result["description"] = doc_;
  return result;
}

bool Field::within_bounds(const Json& value) const {
  if (not_empty_) return !text_of(value).empty();
  const auto number = value.to_number<double>();
  return (!least_ || number >= static_cast<double>(*least_)) &&
         (!most_ || number <= static_cast<double>(*most_));
}

Reading Field::read(const Json& json, void* object, UnknownKeys keys) const {
  auto result = read_(json, locate_(object), keys);
  const bool bounded = least_ || not_empty_;
  if (bounded && !(result && within_bounds(write(object)))) result = mismatch(json, schema());
  if (result) return {};
  auto error = std::move(result.error());
  if (error.path.empty()) error.problem = with_doc(std::move(error.problem), doc_);
  return std::unexpected(std::move(error).under(name_));
}

Json Field::write(const void* object) const {
  return write_(locate_(const_cast<void*>(object)));  // Only finds the member.
}

Reading FieldTable::read(const Json& json, void* object, UnknownKeys keys) const {
  if (!json.is_object()) return mismatch(json, schema());
  if (keys == UnknownKeys::refuse) {
    for (const auto& entry : json.get_object()) {
      const std::string_view key = entry.key();
      if (entry.value().is_null() || std::ranges::contains(fields_, key, &Field::name_)) continue;
      std::vector<std::string> names;
      names.reserve(fields_.size());
      for (const auto& field : fields_) names.emplace_back(field.name_);
      return wrong(key, "is not a known name. " + suggestion(key, names));
    }
  }
  for (const auto& field : fields_) {
    const auto& value = member(json, field.name_);
    if (!value.is_null()) {
      if (auto read = field.read(value, object, keys); !read) return read;
    } else if (field.required_) {
      return wrong(field.name_, with_doc("is required, and missing.", field.doc_));
    }
  }
  return {};
}

Json FieldTable::write(const void* object) const {
  JsonObject result(fields_.size());
  for (const auto& field : fields_) {
    auto value = field.write(object);
    if (field.required_ || field.always_written_ || value != field.default_) {
      result.emplace(field.name_, std::move(value));
    }
  }
  return result;
}

JsonObject FieldTable::schema() const {
  JsonObject properties;
  JsonArray required;
  for (const auto& field : fields_) {
    properties[field.name_] = field.schema();
    if (field.required_ || field.always_written_) required.emplace_back(field.name_);
  }
  JsonObject result{{"type", "object"}, {"properties", std::move(properties)}};
  if (!required.empty()) result["required"] = std::move(required);
  return result;
}

JsonObject FieldTable::defaults() const {
  JsonObject result;
  for (const auto& field : fields_) {
    if (!field.required_) result[field.name_] = field.default_;
  }
  return result;
}

}  // namespace rein
