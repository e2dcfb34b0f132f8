// One `describe` per struct gives its parser, its writer, its schema and its error text:
//
//   static void describe(Fields<Args>& fields) {
//     fields.required("path", &Args::path, "File to read.");
//     fields.optional("limit", &Args::limit, "Most lines.").range(1, 2000);
//   }
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>

#include "base/codec.hpp"

namespace rein {

/// One member of a described struct.
class Field {
 public:
  Field& at_least(std::int64_t least) {
    least_ = least;
    return *this;
  }
  Field& range(std::int64_t least, std::int64_t most) {
    most_ = most;
    return at_least(least);
  }
  Field& not_empty() {
    not_empty_ = true;
    return *this;
  }

 private:
  friend class FieldTable;
  template <class>
  friend class Fields;

  JsonObject schema() const;
  Reading read(const Json& json, void* object, UnknownKeys keys) const;
  Json write(const void* object) const;
  bool within_bounds(const Json& value) const;

  std::string_view name_;
  std::string_view doc_;
  bool required_ = false;
  bool always_written_ = false;
  bool not_empty_ = false;
  std::optional<std::int64_t> least_;
  std::optional<std::int64_t> most_;
  Json default_;

  std::function<void*(void*)> locate_;
  Reading (*read_)(const Json&, void*, UnknownKeys) = nullptr;
  Json (*write_)(const void*) = nullptr;
  JsonObject (*schema_)() = nullptr;
};

/// All of `Fields<T>` that does not depend on `T`, so that it is compiled once.
class FieldTable {
 public:
  /// A null counts as an absent key.
  Reading read(const Json& json, void* object, UnknownKeys keys) const;
  /// Leaves out each optional field that holds its default.
  Json write(const void* object) const;
  JsonObject schema() const;
  /// Each optional field with its default, or null if it has none.
  JsonObject defaults() const;

 protected:
  std::deque<Field> fields_;
};

template <class T>
class Fields : public FieldTable {
 public:
  template <class Member>
  Field& required(std::string_view name, Member T::* member, std::string_view doc = {}) {
    auto& field = fields_.emplace_back();
    field.name_ = name;
    field.doc_ = doc;
    field.required_ = true;
    field.locate_ = [member](void* object) { return &(static_cast<T*>(object)->*member); };
    field.read_ = [](const Json& json, void* out, UnknownKeys keys) {
      return Codec<Member>::read(json, *static_cast<Member*>(out), keys);
    };
    field.write_ = [](const void* value) { return to_json(*static_cast<const Member*>(value)); };
    field.schema_ = &Codec<Member>::schema;
    return field;
  }

  /// Its default is the member's initial value.
  template <class Member>
  Field& optional(std::string_view name, Member T::* member, std::string_view doc = {}) {
    auto& field = required(name, member, doc);
    field.required_ = false;
    field.default_ = to_json(T{}.*member);
    return field;
  }

  /// Written as null when it is unset.
  template <class Member>
  Field& nullable(std::string_view name, std::optional<Member> T::* member) {
    auto& field = optional(name, member);
    field.always_written_ = true;
    return field;
  }
};

template <class T>
concept Described = requires(Fields<T>& fields) { T::describe(fields); };

template <Described T>
const FieldTable& fields_of() {
  static const auto kTable = [] {
    Fields<T> fields;
    T::describe(fields);
    return fields;
  }();
  return kTable;
}

template <Described T>
struct Codec<T> {
  static Reading read(const Json& json, T& out, UnknownKeys keys) {
    return fields_of<T>().read(json, &out, keys);
  }
  static Json write(const T& value) { return fields_of<T>().write(&value); }
  static JsonObject schema() { return fields_of<T>().schema(); }
};

/// For a plugin with no settings, or a reply with no content.
struct Empty {
  static void describe(Fields<Empty>& /*fields*/) {}
};

}  // namespace rein
