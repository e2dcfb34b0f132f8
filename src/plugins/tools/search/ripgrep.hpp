// What glob and grep share: where to search, running ripgrep, and presenting a long list.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "seams/fs.hpp"
#include "seams/subprocess.hpp"
#include "seams/tool.hpp"

namespace rein {

struct SearchRoot {
  Actor actor;
  /// Where ripgrep runs, and what it searches from there.
  std::string folder;
  std::string target;
  /// What makes a path that it prints relative to the working folder.
  std::string prefix;

  /// Ripgrep's options for which files count.
  std::vector<std::string> filter;

  std::string shown(std::string_view printed) const;
};

struct Found {
  /// Whole lines.
  std::string output;
  /// Why the output may not be all there is, as a line for the model. Empty if it is all.
  std::string caveat;
};

class Ripgrep {
 public:
  Ripgrep(Subprocess& subprocess, Fs& fs) : subprocess_(subprocess), fs_(fs) {}

  /// The files under `path` that match `glob`, which may be empty.
  Task<Result<SearchRoot>> root(const ToolCall& call, std::optional<std::string> path,
                                std::string glob) const;

  /// Includes hidden files, and leaves out version control folders and what is ignored.
  Task<Result<Found>> run(const SearchRoot& root, std::vector<std::string> options,
                          Stop stop) const;

  /// The first `most` lines that fit in a result, and where the model finds all of them.
  Task<std::string> present(Actor actor, std::vector<std::string> lines, std::size_t most,
                            std::string_view noun) const;

 private:
  Subprocess& subprocess_;
  Fs& fs_;
};

}  // namespace rein
