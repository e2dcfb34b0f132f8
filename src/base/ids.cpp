#include "base/ids.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/text.hpp"

namespace rein {

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (::getentropy(&bits, sizeof bits) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return bits;
}

std::string random_id() { return formatted("{:016x}", random_bits()); }

}  // namespace rein
