#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/row.hpp"

namespace rein {

inline constexpr std::size_t kLargestDocument = 1U << 20U;

/// A YAML file as JSON that remembers its lines.
struct Document {
  /// Null for a file with nothing but comments.
  Json value;
  Origins origins;
  /// The paths of lists that read as a test of the shell does, such as `[ -e file ]`.
  std::set<std::string> shell_tests;
  /// Set by `load_document`.
  std::filesystem::path file;
};

/// As YAML tells it from the first bytes.
Encoding encoding_of_yaml(std::string_view bytes);

/// `file` names it in errors and origins. Documents after the first continue its list.
Result<Document> parse_document(std::string_view file, const std::string& yaml);

/// For a JSON file as editors save it: in any Unicode encoding, with comments, and with a comma
/// after a last item. An empty one is null. An error names the line.
Result<Json> parse_json_file(std::string_view file, const std::string& bytes);
Result<std::string> load_text(const std::filesystem::path& path);
Result<Document> load_document(const std::filesystem::path& path);

/// "a.b" from "a" and "b", where either may be empty.
std::string child_path(std::string_view parent, std::string_view key);

}  // namespace rein
