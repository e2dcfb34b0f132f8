#pragma once

#include <functional>
#include <map>
#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/fields.hpp"

namespace rein {

inline constexpr std::string_view kInvalidParams = "INVALID_PARAMS";
inline constexpr std::string_view kUnknownMethod = "UNKNOWN_METHOD";
inline constexpr std::string_view kUnknownSession = "UNKNOWN_SESSION";

template <class Method>
using Answer = Task<Result<typename Method::Reply>>;

/// Methods on JSON, made of structs that each describe the parameters of one, and name it and the
/// type of its reply.
class MethodTable {
 public:
  template <class Method>
  using Handler = std::function<Answer<Method>(Method, Stop)>;

  /// `about` is for the schema.
  template <class Method>
  void add(std::string_view about, Handler<Method> handler) {
    methods_.emplace(Method::kMethod,
                     Entry{about, &Codec<Method>::schema, &Codec<typename Method::Reply>::schema,
                           std::bind_front(&handle<Method>, std::move(handler))});
  }

  bool has(std::string_view method) const { return methods_.contains(method); }
  Task<Result<Json>> call(std::string method, Json params, Stop stop) const;
  /// For each method, its "description" and the JSON Schemas of its "params" and "result".
  JsonObject schema() const;

 private:
  struct Entry {
    std::string_view about;
    JsonObject (*params)();
    JsonObject (*result)();
    std::function<Task<Result<Json>>(Json, Stop)> run;
  };

  template <class Method>
  static Task<Result<Json>> handle(Handler<Method> handler, Json json, Stop stop) {
    auto params = from_json<Method>(json);
    if (!params)
      co_return fail(kInvalidParams, "{}: {}", Method::kMethod, params.error().message());
    co_return (co_await handler(std::move(*params), std::move(stop)))
        .transform(&to_json<typename Method::Reply>);
  }

  std::map<std::string, Entry, std::less<>> methods_;
};

}  // namespace rein
