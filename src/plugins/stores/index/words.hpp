// Between text and FTS5, whose tokenizer knows words only by the spaces between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rein {

/// With spaces around each character of a script that is written without them, such as Chinese. A
/// word of any length is then found as a phrase.
std::string spaced(std::string_view text);

struct Term {
  std::string text;
  bool is_prefix = false;
};
std::vector<Term> terms_of(std::string_view words);
/// A query for all of the terms, in which nothing that they hold is syntax.
std::string match_expression(const std::vector<Term>& terms);

/// One line from around the first of the terms that `text` has.
std::string excerpt_of(std::string_view text, const std::vector<Term>& terms);

}  // namespace rein
