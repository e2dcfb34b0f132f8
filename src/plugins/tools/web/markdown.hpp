#pragma once

#include "plugins/tools/web/converter.hpp"
#include "plugins/tools/web/html.hpp"

namespace rein {

/// What a reader would see of the document. It blocks.
PageText markdown_of(HtmlNode root, const PageSource& source);

}  // namespace rein
