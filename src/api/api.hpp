#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "api/methods.hpp"
#include "api/model_methods.hpp"
#include "api/store_methods.hpp"
#include "api/subscription.hpp"
#include "api/view_methods.hpp"
#include "api/work_methods.hpp"
#include "kernel/plugin.hpp"

namespace rein {

/// The one way for a front end to reach agents: a table of methods on JSON, and subscriptions.
/// A caller `require`s it from a scope of its own, and ends its calls when that scope stops.
class Api {
 public:
  static constexpr std::string_view kService = "api";
  virtual ~Api() = default;

  /// `stop` ends a call that waits for something outside. A turn is ended by `CancelTurn` alone.
  virtual Task<Result<Json>> call(std::string method, Json params, Stop stop) = 0;
  virtual Result<std::shared_ptr<Subscription>> subscribe(std::string_view session_id,
                                                          Seq from) = 0;

  /// Until the session closes. Its subagents have it too.
  virtual Result<> add_tool(std::string_view session_id, const ForeignTool& tool) = 0;
  /// As `MethodTable::schema`.
  virtual JsonObject schema() const = 0;

  /// The same table, with the types of methods.hpp.
  template <class Method>
  Task<Result<typename Method::Reply>> call(Method params, Stop stop = {}) {
    const auto reply =
        co_await call(std::string(Method::kMethod), to_json(params), std::move(stop));
    co_return reply.transform(
        [](const Json& json) { return from_json<typename Method::Reply>(json).value(); });
  }
};

Plugin api_plugin();

}  // namespace rein
