#include "config/document.hpp"

#include <yaml-cpp/yaml.h>

#include <boost/json/stream_parser.hpp>
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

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
  Converter(std::string_view file, std::string_view source, Document& document)
      : file_(file), source_(source), document_(document) {}

  Json convert(const YAML::Node& node, const std::string& path, std::size_t depth) {
    text_ += path.size() + node.Scalar().size();
    if (++values_ > kMostValues || text_ > kMostText || depth > kDeepest) {
      throw YAML::Exception(node.Mark(), "it is too large or too deeply nested");
    }
    if (node.Tag().size() > 1 && node.Tag() != "tag:yaml.org,2002:str") {
      throw YAML::Exception(node.Mark(),
                            "tags and expressions are not supported; use ${env:NAME}, or put text "
                            "that starts with ! in quotes");
    }
    // What is quoted has this tag too.
    if (node.Tag() == "!" && source_of(node).starts_with('!'))
      throw YAML::Exception(node.Mark(), "the ! would be lost, so put the whole text in quotes");
    note(path, node);
    if (node.IsScalar()) return scalar_value(node);
    if (node.IsMap()) return convert_map(node, path, depth);
    if (!node.IsSequence()) return nullptr;
    if (is_like_shell_test(node)) document_.shell_tests.insert(path);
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
  /// From where the node is written, after any anchor.
  std::string_view source_of(const YAML::Node& node) const {
    auto text = source_.substr(std::min(source_.size(), static_cast<std::size_t>(node.Mark().pos)));
    if (!text.starts_with('&')) return text;
    text.remove_prefix(std::min(text.size(), text.find_first_of(" \t\r\n")));
    return trimmed(text);
  }

  bool is_like_shell_test(const YAML::Node& list) const {
    if (!source_of(list).starts_with("[ ") || list.size() == 0) return false;
    const auto first = list[0];
    return first.IsScalar() && first.Tag() == "?" &&
           (list.size() == 1 || first.Scalar().find_first_of("-$") == 0);
  }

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
    document_.origins.try_emplace(path, formatted("{}:{}", file_, node.Mark().line + 1));
  }

  std::string_view file_;
  std::string_view source_;
  Document& document_;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

}  // namespace

std::string child_path(std::string_view parent, std::string_view key) {
  return formatted("{}{}{}", parent, parent.empty() || key.empty() ? "" : ".", key);
}

Encoding encoding_of_yaml(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto has = [&](std::size_t at, std::string_view some) {
    return bytes.size() >= at && bytes.substr(at).starts_with(some);
  };
  if (has(0, "\0\0"sv)) return {"utf-32be", bytes};
  if (has(2, "\0\0"sv)) return {"utf-32le", bytes};
  if (has(0, "\0"sv) || has(0, "\xFE\xFF")) return {"utf-16be", bytes};
  return {has(1, "\0"sv) || has(0, "\xFF\xFE") ? "utf-16le" : "utf-8", bytes};
}

Result<Document> parse_document(std::string_view file, const std::string& yaml) {
  // The parser would decode it too, but its positions would then not be those of this text.
  auto text = encoding_of_yaml(yaml).decode(yaml);
  if (!text) return fail(kBadConfig, "{} is not text. Save it as UTF-8.", file);
  if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  // YAML ends a line at a lone CR too, and yaml-cpp does not.
  if (!text->contains('\n')) *text = replaced(*text, "\r", "\n");
  Document document;
  Converter converter(file, *text, document);
  try {
    for (const auto& node : YAML::LoadAll(*text)) {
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
    const bool has_tabs = text->contains("\n\t");
    return fail(kBadConfig, "{}:{}: This YAML cannot be used: {}. {}", file, error.mark.line + 1,
                error.msg, has_tabs ? "Indent with spaces, not tabs." : "Correct that line.");
  }
  return document;
}

Result<Json> parse_json_file(std::string_view file, const std::string& bytes) {
  const auto decoded = encoding_of_yaml(bytes).decode(bytes);
  if (!decoded) return fail(kBadConfig, "{}: {}", file, decoded.error().message);
  std::string_view text = *decoded;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (trimmed(text).empty()) return Json();
  boost::json::stream_parser parser(
      {}, {.max_depth = kMaxJsonDepth, .allow_comments = true, .allow_trailing_commas = true});
  boost::system::error_code error;
  const auto read = text.substr(0, parser.write(text, error));
  if (!error) parser.finish(error);
  if (!error) return parser.release();
  return fail(
      kBadConfig,
      "{}:{}: This is not JSON ({}). Check the quotes, commas and brackets, and save it as UTF-8.",
      file, std::ranges::count(read, '\n') + 1, error.message());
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
  return load_text(path)
      .and_then([&](const std::string& text) { return parse_document(path.string(), text); })
      .transform([&](Document document) {
        document.file = path;
        return document;
      });
}

}  // namespace rein
