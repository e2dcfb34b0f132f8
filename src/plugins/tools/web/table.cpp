#include "plugins/tools/web/table.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::size_t kWidestCell = 50;
constexpr std::size_t kLongestRepeated = 200;

std::string line_of(const std::vector<std::string>& cells) {
  return formatted("| {} |", joined(cells, " | "));
}

}  // namespace

void MarkdownTable::begin_row() {
  rows_.emplace_back();
  take_carried();
}

void MarkdownTable::add_cell(std::string_view text, std::size_t columns, std::size_t rows) {
  if (rows_.empty()) begin_row();
  auto& row = rows_.back();
  for (std::size_t i = 0; i < std::clamp(columns, 1UZ, kWidestCell); ++i) {
    const auto& cell = row.emplace_back(i == 0 ? replaced(text, "|", "\\|") : "");
    carried_.resize(std::max(carried_.size(), row.size()));
    if (rows > 1)
      carried_[row.size() - 1] = {cell.size() <= kLongestRepeated ? cell : "", rows - 1};
  }
  take_carried();
}

void MarkdownTable::take_carried() {
  auto& row = rows_.back();
  while (row.size() < carried_.size() && carried_[row.size()].rows > 0) {
    --carried_[row.size()].rows;
    row.push_back(carried_[row.size()].text);
  }
}

std::string MarkdownTable::text() {
  std::erase_if(rows_,
                [](const auto& row) { return std::ranges::all_of(row, &std::string::empty); });
  if (rows_.empty()) return "";
  rows_.front().resize(carried_.size());
  rows_.emplace(rows_.begin() + 1, carried_.size(), "---");
  return joined({std::from_range, rows_ | std::views::transform(line_of)}, "\n");
}

}  // namespace rein
