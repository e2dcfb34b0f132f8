#include "io/line_diff.hpp"

#include <git2/diff.h>
#include <git2/global.h>

#include "io/shared_library.hpp"

namespace rein {
namespace {

using DiffBuffers = decltype(&::git_diff_buffers);

Result<DiffBuffers> load() {
  DiffBuffers diff_buffers = nullptr;
  decltype(&::git_libgit2_init) init = nullptr;
  const auto loaded =
      SharedLibrary::load("libgit2.so.1.9", "libgit2 1.9", [&](SharedLibrary& library) {
        library.bind(init, "git_libgit2_init");
        library.bind(diff_buffers, "git_diff_buffers");
      });
  if (!loaded) return fail(loaded.error());
  // Its last steps set up TLS, and fail where its certificates are not. A diff needs none of those.
  init();
  return diff_buffers;
}

int add_hunk(const git_diff_delta* /*delta*/, const git_diff_hunk* hunk, void* out) {
  static_cast<std::string*>(out)->append(static_cast<const char*>(hunk->header), hunk->header_len);
  return 0;
}

int add_line(const git_diff_delta* /*delta*/, const git_diff_hunk* /*hunk*/,
             const git_diff_line* line, void* out) {
  auto& text = *static_cast<std::string*>(out);
  if (std::string_view(" +-").contains(line->origin)) text += line->origin;
  text.append(line->content, line->content_len);
  return 0;
}

}  // namespace

Result<std::string> line_diff(std::string_view before, std::string_view after) {
  static const auto kDiffBuffers = load();
  if (!kDiffBuffers) return fail(kDiffBuffers.error());
  std::string hunks;
  if (before.contains('\0') || after.contains('\0')) return hunks;
  const git_diff_options options{.version = GIT_DIFF_OPTIONS_VERSION,
                                 .flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC,
                                 .context_lines = 3};
  if ((*kDiffBuffers)(before.begin(), before.size(), "a", after.begin(), after.size(), "b",
                      &options, nullptr, nullptr, &add_hunk, &add_line, &hunks) != 0)
    return fail("DIFF", "libgit2 could not compare two versions of a file.");
  return hunks;
}

}  // namespace rein
