#pragma once

#include <cstdint>
#include <string>

namespace rein {

/// From the kernel's generator.
std::uint64_t random_bits();

/// Sixteen random hexadecimal digits.
std::string random_id();

}  // namespace rein
