#include "plugins/policy/permissions/command_line.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "plugins/policy/permissions/shell_syntax.hpp"

namespace rein {
namespace {

using Words = std::span<const ShellWord>;

constexpr int kDeepest = 8;
constexpr std::size_t kMostParts = 10'000;
/// How far behind a wrapper its command is looked for.
constexpr std::size_t kMostWrapperWords = 12;

bool is_one_of(std::string_view word, std::string_view list) {
  return std::ranges::contains(split(list, ' '), word);
}

bool is_assignment(const ShellWord& word) {
  const auto end = word.text.find_first_not_of(
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return end != 0 && end != std::string::npos &&
         (word.text[end] == '=' || word.text.substr(end, 2) == "+=");
}

/// What is left of a run of words when the shell's own have been taken off its start.
Words without_keywords(Words words) {
  while (!words.empty()) {
    const auto& first = words[0].text;
    if (is_one_of(first, "for select")) {
      // "for x do COMMAND" needs no separator, and "for x in LIST" runs nothing.
      words = words.subspan(words.size() > 2 && words[2].text == "do" ? 3 : words.size());
    } else if (is_one_of(first, "! { } if then elif else fi while until do done time -p esac") ||
               is_assignment(words[0])) {
      words = words.subspan(1);
    } else {
      break;
    }
  }
  return words;
}

class Reader {
 public:
  CommandLine read(std::string_view text) && {
    add_script(text, 0);
    return std::move(line_);
  }

 private:
  void add_script(std::string_view text, int depth) {
    const auto script =
        depth < kDeepest ? split_shell_script(text) : ShellScript{.is_well_formed = false};
    line_.is_understood &= script.is_well_formed;
    for (Words words : script.commands) {
      words = without_keywords(words);
      if (!words.empty()) add_command(words, depth, false);
    }
  }

  void add_part(std::string_view program, Words arguments, bool gets_more) {
    CommandPart part{.text = std::string(program)};
    for (const auto& word : arguments) {
      if (word.is_dynamic && !part.known_start) part.known_start = part.text + ' ';
      part.text += ' ' + word.text;
    }
    if (gets_more && !part.known_start) part.known_start = part.text + ' ';
    line_.is_understood &= line_.parts.size() < kMostParts;
    if (line_.parts.size() < kMostParts) line_.parts.push_back(std::move(part));
  }

  void add_command(Words words, int depth, bool gets_more) {
    const auto program = words[0].text.substr(words[0].text.rfind('/') + 1);
    const auto arguments = words.subspan(1);
    if (depth >= kDeepest || words[0].is_dynamic ||
        is_one_of(program, "case function coproc alias hash enable"))
      line_.is_understood = false;
    if (depth >= kDeepest) return;
    add_part(program, program == "git" ? without_git_options(arguments) : arguments, gets_more);

    if (is_one_of(program, "sh bash dash zsh ksh ash su script flock"))
      add_shell(program, arguments, depth);
    if (is_one_of(program, "eval trap watch"))
      add_code(program == "trap" ? arguments.first(std::min<std::size_t>(1, arguments.size()))
                                 : arguments,
               depth);
    if (is_one_of(program, "source .") && !arguments.empty() &&
        (arguments[0].is_dynamic || arguments[0].text.starts_with("/dev/")))
      line_.is_understood = false;
    if (is_one_of(program,
                  "env sudo doas nice nohup timeout time command builtin exec xargs setsid stdbuf "
                  "ionice taskset busybox flock unshare strace parallel")) {
      add_wrapped(program, arguments, depth, gets_more);
    }
    for (std::size_t i = 0; program == "find" && i + 1 < arguments.size(); ++i) {
      if (is_one_of(arguments[i].text, "-exec -execdir -ok -okdir"))
        add_command(arguments.subspan(i + 1), depth + 1, true);
    }
  }

  /// Which of a wrapper's options take a value differs from one to the next. So each word that
  /// could be the command counts as one, up to the first that must be.
  void add_wrapped(std::string_view program, Words arguments, int depth, bool gets_more) {
    if (program == "command" && !arguments.empty() && is_one_of(arguments[0].text, "-v -V")) return;
    bool may_be_value = is_one_of(program, "timeout taskset flock");
    bool follows_option = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto& text = arguments[i].text;
      if (i == kMostWrapperWords ||
          (program == "env" &&
           (text.starts_with("--split") || (text.starts_with('-') && text.contains('S'))))) {
        line_.is_understood = false;
        return;
      }
      const bool is_option = text.starts_with('-');
      if (!is_option && !is_assignment(arguments[i])) {
        add_command(arguments.subspan(i), depth + 1,
                    gets_more || is_one_of(program, "xargs parallel"));
        if (!follows_option && !std::exchange(may_be_value, false)) return;
      }
      follows_option = is_option;
    }
  }

  void add_shell(std::string_view program, Words arguments, int depth) {
    const auto is_option = [](const ShellWord& word) {
      return word.text.starts_with('-') || word.text.starts_with('+');
    };
    const auto has = [&](char flag) {
      return std::ranges::any_of(arguments, [&](auto& word) {
        return is_option(word) && !word.text.starts_with("--") && word.text.contains(flag);
      });
    };
    if (has('c')) {
      for (const auto& word : arguments) {
        if (!is_option(word)) add_code({&word, 1}, depth);
      }
    } else if (program != "flock" &&
               (arguments.size() != 1 || !is_one_of(arguments[0].text, "--version --help"))) {
      // With no file to run, it reads its commands from a pipe.
      const auto is_file = [&](auto& word) {
        return !is_option(word) && !word.is_dynamic && !word.text.starts_with("/dev/");
      };
      line_.is_understood &= !has('s') && !has('o') && std::ranges::any_of(arguments, is_file);
    }
  }

  void add_code(Words words, int depth) {
    std::string code;
    for (const auto& word : words) {
      line_.is_understood &= !word.is_dynamic;
      code += word.text + ' ';
    }
    add_script(code, depth + 1);
  }

  /// "git -C sub push" is "git push".
  Words without_git_options(Words arguments) {
    while (!arguments.empty() && arguments[0].text.starts_with('-')) {
      const bool has_value =
          arguments.size() > 1 &&
          is_one_of(arguments[0].text, "-C -c --git-dir --work-tree --namespace --config-env");
      if (has_value && lowered(arguments[1].text).starts_with("alias."))
        line_.is_understood = false;
      arguments = arguments.subspan(has_value ? 2 : 1);
    }
    return arguments;
  }

  CommandLine line_;
};

}  // namespace

CommandLine parse_command_line(std::string_view text) { return Reader().read(text); }

}  // namespace rein
