#pragma once

#include <span>
#include <vector>

#include "base/row.hpp"
#include "config/document.hpp"

namespace rein {

/// Applies patches to an empty list of rows, in order, so that a later value wins.
///
/// A patch is a list. An entry is `insert: [rows]`, or the `id` of a row with any of `disabled`,
/// `name` (another plugin, with its default settings), `config` (new settings), `merge`
/// and `append`.
Result<std::vector<Row>> compose(std::span<const Document> patches);

}  // namespace rein
