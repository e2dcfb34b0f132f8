#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace rein {

/// A grid that is filled cell by cell, as HTML gives it.
class MarkdownTable {
 public:
  void begin_row();
  /// `text` is one line. A cell that spans rows is repeated in each, so that a row reads alone.
  void add_cell(std::string_view text, std::size_t columns, std::size_t rows);
  /// The first row is the heading, since Markdown has no table without one.
  std::string text();

 private:
  struct Carried {
    std::string text;
    std::size_t rows = 0;
  };

  /// Fills the columns that come next and that cells of earlier rows reach into.
  void take_carried();

  std::vector<std::vector<std::string>> rows_;
  /// By column.
  std::vector<Carried> carried_;
};

}  // namespace rein
