#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rein {

/// A file of the source tree that the build put into the executable (see cmake/embed.cmake).
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

std::span<const EmbeddedFile> embedded_files();

/// The text of a file that is known to be embedded, such as "prompts/system.md".
inline std::string_view embedded(std::string_view path) {
  for (const auto& file : embedded_files()) {
    if (file.path == path) return file.text;
  }
  throw std::logic_error(std::string(path) + " is not embedded");
}

}  // namespace rein
