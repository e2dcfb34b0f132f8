#include "async/task.hpp"

namespace rein {

std::unexpected<Error> current_exception_error() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return fail(kInternal, "Internal error: {}", std::string_view(exception.what()));
  } catch (...) {
    return fail(kInternal, "Internal error: an exception of unknown type");
  }
}

}  // namespace rein
