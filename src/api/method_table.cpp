#include "api/method_table.hpp"

#include <ranges>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {

Task<Result<Json>> MethodTable::call(std::string method, Json params, Stop stop) const {
  const auto found = methods_.find(method);
  if (found == methods_.end()) {
    method = abridged(method, 80);
    co_return fail(kUnknownMethod, "There is no method \"{}\". {}", method,
                   suggestion(method, {std::from_range, std::views::keys(methods_)}));
  }
  if (params.is_null()) params.emplace_object();
  co_return co_await guarded([&] { return found->second.run(std::move(params), stop); });
}

JsonObject MethodTable::schema() const {
  JsonObject all;
  for (const auto& [name, entry] : methods_)
    all[name] = JsonObject{
        {"description", entry.about}, {"params", entry.params()}, {"result", entry.result()}};
  return all;
}

}  // namespace rein
