#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rein {

/// Where each value of a document was written ("file:line", or a flag), by its dotted path.
using Origins = std::map<std::string, std::string, std::less<>>;

/// Where the value at `path` was written, or else the nearest value around it.
inline std::string origin_of(const Origins& origins, std::string_view path) {
  for (;;) {
    if (const auto found = origins.find(path); found != origins.end()) return found->second;
    if (path.empty()) return "(no file)";
    const auto dot = path.rfind('.');
    path = path.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
}

/// One plugin to mount: what configuration produces and the kernel consumes.
struct Row {
  std::string id;
  std::string name;
  bool disabled = false;
  JsonObject config;
  /// For "" (the row), "name", "disabled", "config" and "config.KEY…".
  Origins origins;

  /// An error about the value at `path` that names its file, its line and this row.
  std::unexpected<Error> mistake(std::string_view path, std::string_view problem) const {
    return fail(kBadConfig, "{}: row \"{}\": {}", origin_of(origins, path), id, problem);
  }
};

}  // namespace rein
