#include "plugins/policy/permissions/shell_syntax.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"

namespace rein {
namespace {

constexpr int kDeepest = 40;
constexpr std::string_view kEndsWord = " \t\n;&|()<>";

class Splitter {
 public:
  Splitter(std::string_view text, ShellScript& script, int depth)
      : rest_(text), script_(script), depth_(depth) {}

  /// To the end of the text or, if `is_nested`, past the ")" that closes it.
  void read_list(bool is_nested) {
    if (++depth_ > kDeepest) give_up();
    std::vector<ShellWord> words;
    for (;;) {
      while (!rest_.empty() && !rest_.starts_with(')')) read_token(words);
      end_command(words);
      const bool is_closed = take(")");
      script_.is_well_formed &= is_closed == is_nested;
      // One too many may end a pattern of `case`, and what follows it still runs.
      if (is_nested || !is_closed) break;
    }
    --depth_;
  }

 private:
  struct HereDocument {
    std::string end;
    bool expands;
    bool strips_tabs;
  };

  bool take(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }

  char next() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view take_until(char end) {
    const auto text = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(text.size());
    return text;
  }

  void give_up() {
    script_.is_well_formed = false;
    rest_.remove_prefix(rest_.size());
  }

  void end_command(std::vector<ShellWord>& words) {
    if (!words.empty()) script_.commands.push_back(std::exchange(words, {}));
  }

  void read_token(std::vector<ShellWord>& words) {
    if (take(" ") || take("\t") || take("\\\n")) return;
    if (rest_.starts_with('#')) {
      take_until('\n');
    } else if (take("<(") || take(">(")) {
      read_list(true);
      words.push_back({"<(…)", true});
    } else if (is_at_redirection()) {
      read_redirection();
    } else if (take("\n")) {
      end_command(words);
      read_here_documents();
    } else if (take(";") || take("&") || take("|")) {
      end_command(words);
    } else if (take("(")) {
      // After a word it starts an array or a function's body, whose words are then read as
      // commands.
      end_command(words);
      read_list(true);
    } else {
      auto word = read_word();
      const bool names_descriptor =
          word.text.starts_with('{') && word.text.ends_with('}') && is_at_redirection();
      if (!names_descriptor) words.push_back(std::move(word));
    }
  }

  bool is_at_redirection() const {
    const auto after_number =
        rest_.substr(std::min(rest_.size(), rest_.find_first_not_of("0123456789")));
    return rest_.starts_with("&>") || after_number.starts_with('<') ||
           after_number.starts_with('>');
  }

  void read_redirection() {
    rest_.remove_prefix(rest_.find_first_of("<>"));
    const bool is_document = !take("<<<") && take("<<");
    const bool strips_tabs = is_document && take("-");
    for (const auto* sign : {">>", ">&", ">|", "<&", "<>", ">", "<"}) {
      if (take(sign)) break;
    }
    while (take(" ") || take("\t")) {
    }
    const auto start = rest_;
    auto target = read_word();
    if (!is_document) return;
    const auto written = start.substr(0, start.size() - rest_.size());
    documents_.push_back({std::move(target.text),
                          written.find_first_of("'\"\\") == std::string_view::npos, strips_tabs});
  }

  void read_here_documents() {
    for (const auto& document : std::exchange(documents_, {})) {
      std::string body;
      while (!rest_.empty()) {
        auto line = take_until('\n');
        take("\n");
        while (document.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
        if (line == document.end) break;
        // Bash joins such a line to the next before it looks for the end.
        if (document.expands && line.ends_with('\\')) script_.is_well_formed = false;
        body.append(line).push_back('\n');
      }
      ShellWord ignored;
      if (document.expands) Splitter(body, script_, depth_).read_expanding(ignored, '\0');
    }
  }

  ShellWord read_word() {
    ShellWord word;
    while (!rest_.empty() && !kEndsWord.contains(rest_.front())) {
      if (take("\\\n") || read_expansion(word)) continue;
      if (take("\\")) {
        if (!rest_.empty()) word.text += next();
      } else if (take("$'")) {
        read_escaped(word);
      } else if (take("'")) {
        word.text += take_until('\'');
        if (!take("'")) give_up();
      } else if (take("\"") || take("$\"")) {
        read_expanding(word, '"');
      } else {
        read_plain(word);
      }
    }
    return word;
  }

  void read_plain(ShellWord& word) {
    const char c = next();
    const bool closes_set = c == ']' && word.text.contains('[') && word.text != "[";
    const bool closes_list = c == '}' && word.text.contains('{') &&
                             (word.text.contains(',') || word.text.contains(".."));
    word.is_dynamic |= c == '*' || c == '?' || closes_set || closes_list;
    word.text += c;
  }

  /// $'…', whose escapes are not worked out.
  void read_escaped(ShellWord& word) {
    while (!take("'")) {
      if (take("\\")) word.is_dynamic = true;
      if (rest_.empty()) {
        give_up();
        return;
      }
      word.text += next();
    }
  }

  /// Text in which only expansions and backslashes count, up to `end`. NUL is the end of the text.
  void read_expanding(ShellWord& word, char end) {
    if (++depth_ > kDeepest) give_up();
    while (!rest_.empty() && rest_.front() != end) {
      if (take("\\\n") || read_expansion(word)) continue;
      // Quotes inside ${…} follow rules of their own, and could hide its end from us.
      if (end == '}' && rest_.front() == '\'') script_.is_well_formed = false;
      if (end == '}' && take("\"")) {
        read_expanding(word, '"');
        continue;
      }
      if (rest_.size() > 1 && rest_.front() == '\\' &&
          std::string_view("$`\"\\}").contains(rest_[1]))
        next();
      word.text += next();
    }
    if (end != '\0' && !take({&end, 1})) give_up();
    --depth_;
  }

  bool read_expansion(ShellWord& word) {
    const auto start = rest_;
    ShellWord inside;
    if (take("$((")) {
      read_arithmetic();
    } else if (take("$(")) {
      read_list(true);
    } else if (take("${")) {
      if (rest_.starts_with(' ') || rest_.starts_with('|')) script_.is_well_formed = false;
      read_expanding(inside, '}');
    } else if (take("`")) {
      const auto code = take_until('`');
      if (!take("`") || code.contains('\\')) script_.is_well_formed = false;
      Splitter(code, script_, depth_).read_list(false);
    } else if (rest_.size() > 1 && rest_.front() == '$' &&
               !std::string_view(" \t\n'\"").contains(rest_[1])) {
      next();
    } else {
      return false;
    }
    word.text += start.substr(0, start.size() - rest_.size());
    word.is_dynamic = true;
    return true;
  }

  /// What does not end in "))" is a subshell to bash.
  void read_arithmetic() {
    ShellWord inside;
    if (++depth_ > kDeepest) give_up();
    for (int open = 0; !rest_.empty() && (open > 0 || !rest_.starts_with(')'));) {
      if (read_expansion(inside)) continue;
      const char c = next();
      open += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    }
    if (!take("))")) give_up();
    --depth_;
  }

  std::string_view rest_;
  ShellScript& script_;
  int depth_;
  std::vector<HereDocument> documents_;
};

}  // namespace

ShellScript split_shell_script(std::string_view text) {
  ShellScript script;
  Splitter(text, script, 0).read_list(false);
  return script;
}

}  // namespace rein
