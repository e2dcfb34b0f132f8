#include "plugins/tools/files/target.hpp"

#include "async/offload.hpp"
#include "base/utf8.hpp"
#include "io/libgit2.hpp"
#include "kernel/dispatch.hpp"
#include "seams/approvals.hpp"

namespace rein {
namespace {

constexpr std::size_t kLargestCompared = 8U << 20U;
constexpr std::size_t kLargestDiff = 256U << 10U;

}  // namespace

Task<Result<FileStat>> find_target(Fs& fs, const ToolCall& call, std::string path) {
  if (path.starts_with("~/")) {
    co_return fail(kInvalidArguments,
                   "\"~\" is not expanded in file_path. Give the absolute path.");
  }
  auto file = co_await fs.stat(call.actor, call.absolute(path));
  if (!file) co_return file;
  if (file->kind == FileKind::folder || path.ends_with('/')) {
    co_return fail("FS_NOT_REGULAR_FILE", "{} names a folder, not a file. Use glob to list it.",
                   path);
  }
  if (file->kind == FileKind::other) {
    co_return fail("FS_NOT_REGULAR_FILE", "{} is a device, pipe or socket. Use bash for it.", path);
  }
  co_return file;
}

Task<Result<FileSlice>> load_whole(Fs& fs, const ToolCall& call, const FileStat& file) {
  if (file.size <= kLargestWholeFile) {
    auto whole = co_await fs.read(call.actor, file.path, 0, kLargestWholeFile + 1);
    if (!whole || whole->bytes.size() <= kLargestWholeFile) co_return whole;
  }
  co_return fail("FS_TOO_LARGE", "{} is over {} MiB. Use bash for it, with sed or iconv.",
                 file.path, kLargestWholeFile >> 20U);
}

Task<Result<EditedFile>> open_for_edit(Fs& fs, const ToolCall& call, std::string path) {
  const auto file = co_await find_target(fs, call, std::move(path));
  if (!file) co_return fail(file.error());
  const FileAccess access{call.agent, *file};
  const auto condition =
      co_await dispatch(call.agent.scope(), kEditIntent, access, answer(WriteCondition{}));
  if (!condition) co_return fail(condition.error());
  auto content = co_await load_whole(fs, call, *file);
  if (!content) co_return fail(content.error());
  if (condition->absent || condition->version.value_or(content->version) != content->version)
    co_return stale_file(file->path);
  co_return EditedFile{*file, std::move(*content)};
}

Task<Result<ToolOutput>> save(Fs& fs, ToolCall& call, const FileStat& file,
                              const std::string& before, std::string bytes,
                              WriteCondition condition) {
  JsonObject meta{{"changed", call.relative(file.path)}};
  if (has_someone_to_ask(call.agent) && before.size() + bytes.size() <= kLargestCompared) {
    const auto hunks = co_await offload([&] { return line_diff(before, bytes); });
    if (hunks && hunks->size() <= kLargestDiff) meta["diff"] = valid_utf8(*hunks);
  }
  if (call.stop.requested())
    co_return fail(kAborted, "The turn was cancelled, and nothing was written.");
  const auto version =
      co_await fs.write(call.actor, file.path, std::move(bytes), std::move(condition));
  if (!version) co_return fail(version.error());
  emit(call.agent.scope(), kFileObserved, {{call.agent, file}, *version});
  co_return ToolOutput{.meta = std::move(meta)};
}

bool has_only_crlf(std::string_view text) {
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    if (at == 0 || text[at - 1] != '\r') return false;
  }
  return text.contains('\n');
}

}  // namespace rein
