#include "config/document.hpp"

#include <yaml-cpp/yaml.h>

#include "base/file.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// Aliases let a small file expand without end, so the result has limits of its own.
constexpr std::size_t kMostValues = 100'000;
constexpr std::size_t kMostText = 16 * kLargestDocument;
constexpr std::size_t kDeepest = 64;

Json scalar_value(const YAML::Node& node) {
  const auto& text = node.Scalar();
  if (node.Tag() != "?") return Json(text);
  const auto literal = parse_json(lowered(text));
  return literal && (literal->is_number() || literal->is_bool()) ? *literal : Json(text);
}

/// Reports through `YAML::Exception`, as the parser does.
class Converter {
 public:
  Converter(std::string_view file, Origins& origins) : file_(file), origins_(origins) {}

  Json convert(const YAML::Node& node, const std::string& path, std::size_t depth) {
    text_ += path.size() + node.Scalar().size();
    if (++values_ > kMostValues || text_ > kMostText || depth > kDeepest) {
      throw YAML::Exception(node.Mark(), "it is too large or too deeply nested");
    }
    if (node.Tag().size() > 1 && node.Tag() != "tag:yaml.org,2002:str") {
      throw YAML::Exception(node.Mark(), "tags and expressions are not supported; use ${env:NAME}");
    }
    note(path, node);
    if (node.IsScalar()) return scalar_value(node);
    if (node.IsMap()) return convert_map(node, path, depth);
    if (!node.IsSequence()) return nullptr;
    JsonArray items;
    add_items(items, node, path, depth);
    return items;
  }

  void add_items(JsonArray& items, const YAML::Node& list, const std::string& path,
                 std::size_t depth) {
    for (const auto& item : list) {
      items.push_back(convert(item, child_path(path, std::to_string(items.size())), depth + 1));
    }
  }

 private:
  JsonObject convert_map(const YAML::Node& map, const std::string& path, std::size_t depth) {
    JsonObject members;
    for (const auto& entry : map) {
      const auto& key = entry.first.Scalar();
      if (members.contains(key)) {
        throw YAML::Exception(entry.first.Mark(),
                              formatted(R"("{}" is there twice; is a "- " missing?)", key));
      }
      note(child_path(path, key), entry.first);
      members.emplace(key, convert(entry.second, child_path(path, key), depth + 1));
    }
    return members;
  }

  void note(const std::string& path, const YAML::Node& node) {
    origins_.try_emplace(path, formatted("{}:{}", file_, node.Mark().line + 1));
  }

  std::string_view file_;
  Origins& origins_;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

}  // namespace

std::string child_path(std::string_view parent, std::string_view key) {
  return formatted("{}{}{}", parent, parent.empty() || key.empty() ? "" : ".", key);
}

Result<Document> parse_document(std::string_view file, const std::string& yaml) {
  Document document;
  Converter converter(file, document.origins);
  try {
    // YAML ends a line at a lone CR too, and yaml-cpp does not.
    for (const auto& node :
         YAML::LoadAll(yaml.contains('\n') ? yaml : replaced(yaml, "\r", "\n"))) {
      if (node.IsNull()) continue;
      if (document.value.is_null()) {
        document.value = converter.convert(node, "", 0);
      } else if (document.value.is_array() && node.IsSequence()) {
        converter.add_items(document.value.get_array(), node, "", 0);
      } else {
        throw YAML::Exception(node.Mark(), "a second document starts here");
      }
    }
  } catch (const YAML::Exception& error) {
    const bool has_tabs = yaml.contains("\n\t");
    return fail(kBadConfig, "{}:{}: This YAML cannot be used: {}. {}", file, error.mark.line + 1,
                error.msg, has_tabs ? "Indent with spaces, not tabs." : "Correct that line.");
  }
  return document;
}

Result<std::string> load_text(const std::filesystem::path& path) {
  auto text = read_file(path, kLargestDocument + 1);
  if (!text) {
    return fail(kBadConfig, "{} cannot be read: {}. Check its path and permissions.", path.string(),
                errno_text(text.error()));
  }
  if (text->size() > kLargestDocument) {
    return fail(kBadConfig, "{} is over the limit of 1 MiB. Is it the right file?", path.string());
  }
  return std::move(*text);
}

Result<Document> load_document(const std::filesystem::path& path) {
  return load_text(path).and_then(
      [&](const std::string& text) { return parse_document(path.string(), text); });
}

}  // namespace rein
