// How each C++ type is read from JSON, written to it, and shown in a JSON Schema.
// Structs get their codec from `describe`: see fields.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/duration.hpp"
#include "base/json.hpp"

namespace rein {

/// What is wrong with one value of a document.
struct FieldError {
  /// Keys and positions from the top, such as "script.0.text". Empty for the top itself.
  std::string path;
  /// Finishes a sentence that starts with the value's name.
  std::string problem;

  std::string message() const;
  /// The same error as seen from the parent, where this value is at `key`.
  FieldError under(std::string_view key) &&;
};

using Reading = std::expected<void, FieldError>;

/// What people and models write is held to the known keys. What a later release stored is not.
enum class UnknownKeys : std::uint8_t { refuse, ignore };

/// Says what `schema` allows, and what `found` is instead.
std::unexpected<FieldError> mismatch(const Json& found, const JsonObject& schema);

template <class T>
struct Codec;

#define REIN_DECLARE_CODEC(Type)                                    \
  template <>                                                       \
  struct Codec<Type> {                                              \
    using Value = Type;                                             \
    static Reading read(const Json& json, Value& out, UnknownKeys); \
    static Json write(const Value& value);                          \
    static JsonObject schema();                                     \
  }

// Numbers and truth values are also read from strings: models quote them, and so does `${env:…}`.
REIN_DECLARE_CODEC(bool);
REIN_DECLARE_CODEC(std::int64_t);
REIN_DECLARE_CODEC(double);
REIN_DECLARE_CODEC(std::string);
REIN_DECLARE_CODEC(Duration);
REIN_DECLARE_CODEC(Json);

template <std::integral T>
struct Codec<T> {
  static Reading read(const Json& json, T& out, UnknownKeys keys) {
    std::int64_t wide = 0;
    if (!Codec<std::int64_t>::read(json, wide, keys) || !std::in_range<T>(wide)) {
      return mismatch(json, schema());
    }
    out = static_cast<T>(wide);
    return {};
  }
  static Json write(T value) { return static_cast<std::int64_t>(value); }
  static JsonObject schema() {
    auto result = Codec<std::int64_t>::schema();
    if (std::unsigned_integral<T>) result["minimum"] = 0;
    return result;
  }
};

/// An enum is named by a function `names_of(Enum)` beside it, which lists its values in order.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires { names_of(T{}); };

template <NamedEnum T>
std::string_view name_of(T value) {
  return names_of(value).at(std::to_underlying(value));
}

JsonObject choice_schema(std::span<const char* const> names);
/// The position in `names` of the string `json`, in any letter case.
std::expected<std::size_t, FieldError> read_choice(const Json& json,
                                                   std::span<const char* const> names);

template <NamedEnum T>
struct Codec<T> {
  static Reading read(const Json& json, T& out, UnknownKeys /*keys*/) {
    auto index = read_choice(json, names_of(T{}));
    if (!index) return std::unexpected(std::move(index.error()));
    out = static_cast<T>(*index);
    return {};
  }
  static Json write(T value) { return Json(name_of(value)); }
  static JsonObject schema() { return choice_schema(names_of(T{})); }
};

template <class T>
struct Codec<std::optional<T>> {
  static Reading read(const Json& json, std::optional<T>& out, UnknownKeys keys) {
    return Codec<T>::read(json, out.emplace(T{}), keys);
  }
  static Json write(const std::optional<T>& value) {
    return value ? Codec<T>::write(*value) : Json();
  }
  static JsonObject schema() { return Codec<T>::schema(); }
};

template <class T>
struct Codec<std::shared_ptr<const T>> {
  static Reading read(const Json& json, std::shared_ptr<const T>& out, UnknownKeys keys) {
    auto value = std::make_shared<T>();
    out = value;
    return Codec<T>::read(json, *value, keys);
  }
  static Json write(const std::shared_ptr<const T>& value) {
    return value ? Codec<T>::write(*value) : Json();
  }
  static JsonObject schema() { return Codec<T>::schema(); }
};

template <class T>
struct Codec<std::vector<T>> {
  static Reading read(const Json& json, std::vector<T>& out, UnknownKeys keys) {
    if (!json.is_array()) return mismatch(json, schema());
    out.clear();
    for (const auto& item : json.get_array()) {
      if (auto read = Codec<T>::read(item, out.emplace_back(), keys); !read) {
        return std::unexpected(std::move(read.error()).under(std::to_string(out.size() - 1)));
      }
    }
    return {};
  }
  static Json write(const std::vector<T>& values) {
    JsonArray items;
    items.reserve(values.size());
    for (const auto& value : values) items.push_back(Codec<T>::write(value));
    return items;
  }
  static JsonObject schema() { return {{"type", "array"}, {"items", Codec<T>::schema()}}; }
};

template <class T>
struct Codec<std::map<std::string, T>> {
  static Reading read(const Json& json, std::map<std::string, T>& out, UnknownKeys keys) {
    if (!json.is_object()) return mismatch(json, schema());
    for (const auto& [key, value] : json.get_object()) {
      if (auto read = Codec<T>::read(value, out[key], keys); !read)
        return std::unexpected(std::move(read.error()).under(key));
    }
    return {};
  }
  static Json write(const std::map<std::string, T>& values) {
    JsonObject members;
    for (const auto& [key, value] : values) members[key] = Codec<T>::write(value);
    return members;
  }
  static JsonObject schema() {
    return {{"type", "object"}, {"additionalProperties", Codec<T>::schema()}};
  }
};

/// `object` with the member "type" in front.
Json tagged(std::string_view type, Json object);

/// Structs told apart by a member "type", which holds each one's `kType`.
template <class... Ts>
struct Codec<std::variant<Ts...>> {
  using Variant = std::variant<Ts...>;

  static Reading read(const Json& json, Variant& out, UnknownKeys keys) {
    constexpr std::array kTypes{Ts::kType...};
    constexpr std::array kReaders{&read_as<Ts>...};
    auto index = read_choice(member(json, "type"), kTypes);
    if (!index) return std::unexpected(std::move(index.error()).under("type"));
    if (keys == UnknownKeys::ignore) return kReaders.at(*index)(json, out, keys);
    auto untagged = json;
    untagged.get_object().erase("type");
    return kReaders.at(*index)(untagged, out, keys);
  }
  static Json write(const Variant& value) {
    return std::visit(
        []<class T>(const T& held) { return tagged(T::kType, Codec<T>::write(held)); }, value);
  }
  static JsonObject schema() {
    return {{"type", "object"},
            {"properties", JsonObject{{"type", choice_schema(std::array{Ts::kType...})}}}};
  }

 private:
  template <class T>
  static Reading read_as(const Json& json, Variant& out, UnknownKeys keys) {
    return Codec<T>::read(json, out.template emplace<T>(), keys);
  }
};

template <class T>
Json to_json(const T& value) {
  return Codec<T>::write(value);
}

template <class T>
std::expected<T, FieldError> from_json(const Json& json, UnknownKeys keys = UnknownKeys::refuse) {
  T value{};
  if (auto read = Codec<T>::read(json, value, keys); !read) {
    return std::unexpected(std::move(read.error()));
  }
  return value;
}

}  // namespace rein
