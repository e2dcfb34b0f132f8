#include "plugins/policy/approvals/project_grants.hpp"

#include <cerrno>

#include "base/paths.hpp"

namespace rein {
namespace {

constexpr std::size_t kLargestFile = 16U << 20U;

struct GrantFile {
  int version = 1;
  std::vector<Grant> grants;

  static void describe(Fields<GrantFile>& fields) {
    fields.required("version", &GrantFile::version).range(1, 1);
    fields.required("grants", &GrantFile::grants);
  }
};

}  // namespace

const std::filesystem::path& ProjectGrants::file_of(const std::string& project) {
  auto& file = files_[project];
  if (file.empty()) file = root_ / folder_key(real_path(project)) / "grants.json";
  return file;
}

Result<std::vector<Grant>> ProjectGrants::of(const std::string& project) {
  const auto text = read_file(file_of(project), kLargestFile);
  if (!text && text.error() == ENOENT) return {};
  auto stored =
      from_json<GrantFile>(parse_json(text.value_or("")).value_or(Json()), UnknownKeys::ignore);
  if (stored) return std::move(stored->grants);
  return fail(kBadConfig, "{} cannot be read as grants. Delete it to start without any.",
              file_of(project).string());
}

Result<> ProjectGrants::change(const std::string& project,
                               const std::function<Result<>(std::vector<Grant>&)>& edit) {
  const auto& file = file_of(project);
  const auto lock = lock_folder(file.parent_path());
  auto grants = of(project);
  if (auto edited = grants.and_then(edit); !edited) return edited;
  const auto written =
      write_private_file(file, json_text(to_json(GrantFile{.grants = std::move(*grants)})) + '\n');
  if (!written)
    return fail(kStorageFailed, "{} could not be written: {}.", file.string(),
                errno_text(written.error()));
  return {};
}

}  // namespace rein
