// What the file tools share: finding a file, loading it and saving it.
#pragma once

#include <cstddef>
#include <string>

#include "seams/fs.hpp"
#include "seams/tool.hpp"

namespace rein {

/// The largest file that a tool holds in memory at once.
inline constexpr std::size_t kLargestWholeFile = 256U << 20U;

/// Whether it has line ends, and all are CRLF.
bool has_only_crlf(std::string_view text);

/// A regular file, or a place for one.
Task<Result<FileStat>> find_target(Fs& fs, const ToolCall& call, std::string path);

Task<Result<FileSlice>> load_whole(Fs& fs, const ToolCall& call, const FileStat& file);

struct EditedFile {
  FileStat stat;
  FileSlice content;
};

/// A whole file, if the policies let the agent change it as it now is.
Task<Result<EditedFile>> open_for_edit(Fs& fs, const ToolCall& call, std::string path);

/// Writes the file and tells the policies. The output names it as changed, and has no text yet.
/// If a user is watching, it has the difference from `before`.
Task<Result<ToolOutput>> save(Fs& fs, ToolCall& call, const FileStat& file,
                              const std::string& before, std::string bytes,
                              WriteCondition condition);

}  // namespace rein
