#include "base/result.hpp"

namespace rein {

std::unexpected<Error> fail_formatted(std::string_view code, std::string_view message,
                                      std::format_args args) {
  return fail({.code = std::string(code), .message = std::vformat(message, args)});
}

}  // namespace rein
