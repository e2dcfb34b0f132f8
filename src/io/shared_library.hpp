// Libraries that are loaded on first use, since each takes longer to load than rein to start.
#pragma once

#include <functional>
#include <string_view>

#include "base/result.hpp"

namespace rein {

class SharedLibrary {
 public:
  /// Loads `file` for good, from runtime/ or else the system, and has `bind_all` take what it
  /// needs. `remedy` is what to install, such as "libcurl 7.84".
  static Result<> load(std::string_view file, std::string_view remedy,
                       const std::function<void(SharedLibrary&)>& bind_all);

  template <class Function>
  void bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const char* name);

  void* handle_ = nullptr;
  bool is_complete_ = true;
};

}  // namespace rein
