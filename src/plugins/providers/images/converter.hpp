// Decoding an image, in a process of its own: a decoder's fault cannot reach keys or files there.
#pragma once

#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/result.hpp"

namespace rein {

inline constexpr const char* kConvertImageCommand = "__convert-image";
/// In pixels. With many images in a request, Anthropic takes no more.
inline constexpr int kLongestSide = 2000;

struct ConvertedImage {
  /// A PNG or a JPEG, upright and with no metadata.
  std::string bytes;
  std::string media_type;
  int width = 0;
  int height = 0;
};

/// The error of a file that cannot be used is `kBadImage`, and a predicate: "is not a PNG...".
Task<Result<ConvertedImage>> convert_image(std::string bytes, Stop stop);

/// That process. Its answer is "WIDTH HEIGHT\n" and the image.
[[noreturn]] void run_image_converter();

}  // namespace rein
