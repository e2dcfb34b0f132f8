#include "config/presets.hpp"

#include "base/embedded.hpp"
#include "base/fields.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltIn = "bundles/presets/";

struct Preset {
  std::string extends;
  Json patch;

  static void describe(Fields<Preset>& fields) {
    fields.optional("extends", &Preset::extends, "The preset that it starts from.");
    fields.optional("patch", &Preset::patch);
  }
};

/// `chain` has the files on the way here, so that one can extend the built-in preset that it hides.
Result<Document> find(const fs::path& home, const std::string& name, std::vector<fs::path>& chain) {
  std::vector<std::string> names;
  bool is_cycle = false;
  for (const auto& file : entries_of(home / "presets")) {
    if (file.extension() != ".yml" && file.extension() != ".yaml") continue;
    if (names.emplace_back(lowered(file.stem().native())) != name) continue;
    is_cycle = std::ranges::contains(chain, file);
    if (!is_cycle) return load_document(chain.emplace_back(file));
  }
  for (const auto& file : embedded_files()) {
    if (file.path.starts_with(kBuiltIn) && names.emplace_back(fs::path(file.path).stem()) == name)
      return parse_document(formatted("built-in {}", file.path), std::string(file.text));
  }
  const auto from = chain.empty() ? "" : chain.back().string() + ": ";
  if (is_cycle)
    return fail(kBadConfig, "{}The preset \"{}\" extends itself in the end.", from, name);
  return fail(kBadConfig, "{}There is no preset \"{}\". {}", from, name, suggestion(name, names));
}

/// What is under "patch", as a document of its own.
Document patch_in(const Document& whole, Json patch) {
  constexpr std::string_view kPrefix = "patch.";
  Document document{std::move(patch), {{"", origin_of(whole.origins, "patch")}}, {}, whole.file};
  for (const auto& [path, origin] : whole.origins) {
    if (path.starts_with(kPrefix)) document.origins[path.substr(kPrefix.size())] = origin;
  }
  return document;
}

}  // namespace

Result<std::vector<Document>> load_preset(const fs::path& home, const std::string& name) {
  std::vector<Document> patches;
  std::vector<fs::path> chain;
  for (auto next = name; !next.empty();) {
    auto document = find(home, lowered(trimmed(next)), chain);
    if (!document) return fail(document.error());
    if (!document->value.is_object()) {
      patches.insert(patches.begin(), std::move(*document));
      break;
    }
    const auto preset = from_json<Preset>(document->value);
    if (!preset) {
      return fail(kBadConfig, "{}: {}", origin_of(document->origins, preset.error().path),
                  preset.error().message());
    }
    patches.insert(patches.begin(), patch_in(*document, preset->patch));
    next = preset->extends;
  }
  return patches;
}

}  // namespace rein
