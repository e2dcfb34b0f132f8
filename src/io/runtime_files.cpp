#include "io/runtime_files.hpp"

#include <filesystem>

namespace rein {

std::string runtime_file(std::string_view name) {
  std::error_code error;
  const auto executable = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return std::string(name);
  // A library finds those that it needs from where it really is, so links are followed here.
  const auto path = std::filesystem::canonical(executable.parent_path() / "runtime" / name, error);
  return error ? std::string(name) : path.string();
}

}  // namespace rein
