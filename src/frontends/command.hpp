// What a command of the executable is made of. app/command_line.cpp lists them all.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/row.hpp"
#include "frontends/exit_code.hpp"
#include "kernel/plugin.hpp"

namespace rein {

enum class Takes : std::uint8_t { none, one, many };

struct Option {
  /// A flag, or else the name of words that stand by themselves. In capitals, they are required.
  const char* name;
  Takes takes;
  const char* placeholder;
  const char* help;
  /// Those for a shell to offer, with spaces between them.
  const char* values = "";
};

inline constexpr Option kJsonFlag{"--json", Takes::none, "", "Print JSON lines"};

/// What was given for each option, by its name.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;

  bool has(std::string_view name) const { return values.contains(name); }
  std::vector<std::string> all(std::string_view name) const;
  /// The last value, or "".
  std::string text(std::string_view name) const;
  /// Fails if more than one of them was given.
  Result<> at_most_one_of(std::initializer_list<std::string_view> names) const;

  /// The last value as a `T`, if there is one.
  template <class T>
  Result<std::optional<T>> as(std::string_view name) const {
    if (!has(name)) return std::nullopt;
    auto value = from_json<T>(Json(text(name)));
    if (!value) return fail(kBadConfig, "{} {}", name, value.error().problem);
    return std::move(*value);
  }
};

struct Stops {
  /// Cancels the turn.
  Stop interrupt;
  /// Follows `interrupt`. From then on, a reader that stalls is given up on.
  Stop patience;
};

using Flags = std::vector<std::pair<std::string, std::string>>;

/// What one session of a server adds to the command line.
struct SessionFlags {
  Flags flags;
  /// A patch, or null.
  Json rows;
};

/// A tree that a server has mounted. It must await `close`.
class Mounted {
 public:
  virtual ~Mounted() = default;

  virtual Scope& scope() = 0;
  virtual const Arguments& arguments() const = 0;
  virtual const std::vector<std::string>& warnings() const = 0;
  virtual Task<> close() = 0;
};

struct Mounter {
  /// The flags that it takes.
  std::vector<Option> options;
  std::function<Task<Result<std::unique_ptr<Mounted>>>(std::string folder, SessionFlags)> mount;
};

/// One run of a command.
struct Invoked {
  const Arguments& arguments;
  /// The working folder, whose settings are in `rows`.
  std::string folder;
  Stops stops;
  /// Null for a command with no plugins.
  Scope* scope = nullptr;
  /// With their variables filled in, and as they were written.
  std::span<const Row> rows;
  std::span<const Row> written_rows;
  std::span<const Plugin> catalog;
  /// For `Setup::server`.
  Mounter mounter;
  /// A command sets either, and returns, to be run again: in that folder with that folder's
  /// settings, or with these flags added.
  std::string restart_in;
  Flags restart_with;
  /// If any are named, the command line is first as it was given, but without these.
  std::vector<std::string> restart_without;

  /// Only for one of the command's `needs`.
  template <class Service>
  Service& service() const {
    return *scope->require<Service>();
  }
  bool wants_json() const { return arguments.has(kJsonFlag.name); }
  /// To stdout. A terminal is given no control characters.
  Task<Result<>> print(std::string text) const;
};

/// Which plugins a command runs with.
enum class Setup : std::uint8_t {
  none,
  /// Those that provide what it `needs` or `uses`.
  services,
  /// All of them. It takes the flags that change an agent's settings.
  agent,
  /// The same for one that goes straight on to ask a model.
  task,
  /// None yet: it takes the same flags, and mounts a tree for each kind of session.
  server,
};

using CommandBody = std::function<Task<Result<ExitCode>>(Invoked&)>;

/// Mounts a command's plugins and runs the body, and does both again for each restart.
using MountAndRun = std::function<Task<Result<ExitCode>>(CommandBody)>;

struct Subcommand {
  /// Such as "sessions list".
  const char* name;
  const char* help;
  CommandBody run;
  Setup setup = Setup::services;
  std::vector<std::string_view> needs;
  std::vector<Option> options;
  /// Services that it can do without.
  std::vector<std::string_view> uses;
  /// In place of `run`, for a command that holds something from before its plugins until after
  /// them.
  Task<Result<ExitCode>> (*around)(std::string folder, Stop interrupt, MountAndRun) = nullptr;

  bool only_groups_others() const { return !run && !around; }
};

/// The exit code of a command whose last act is `last`.
inline Result<ExitCode> done_after(const Result<>& last) {
  return last.transform([] { return ExitCode::done; });
}

/// A line on stderr.
inline void tell(std::string message) { report({.message = std::move(message)}); }

}  // namespace rein
