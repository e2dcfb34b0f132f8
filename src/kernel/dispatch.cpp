#include "kernel/dispatch.hpp"

namespace rein::detail {

std::unexpected<Error> listener_error(std::string_view event, const Scope& owner) {
  return fail(kInternal, "{} (in the {} listener of \"{}\")",
              current_exception_error().error().message, event, owner.name());
}

}  // namespace rein::detail
