#include "plugins/providers/subprocess_local/plugin.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "async/clock.hpp"
#include "async/task_group.hpp"
#include "base/ids.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "io/child_process.hpp"
#include "io/descriptor.hpp"
#include "io/process_family.hpp"
#include "io/runtime_files.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/providers/subprocess_local/keeper.hpp"
#include "seams/subprocess.hpp"

namespace rein {
namespace {

constexpr std::string_view kNotStarted = "SPAWN_FAILED";
constexpr int kKilled = 128 + SIGKILL;

Result<std::string> find_program(const std::string& name, const Environment& environment) {
  if (name == "rein") return own_executable();
  auto program = name == "rg" ? runtime_file(name) : name;
  if (program.contains('/')) return program;
  const auto path = environment.find("PATH");
  const auto folders = (path == environment.end() ? "" : path->second) + ":/usr/bin:/bin";
  if (auto found = program_on(folders, program)) return std::move(*found);
  return fail(kNotStarted, "{} is not on PATH. It has to be installed.", name);
}

/// Keeps a pipe open for what a command left running in the background.
Task<> discard_output(File pipe, Stop stop) {
  while (!(co_await read_some(pipe.descriptor(), stop)).value_or("").empty()) {
  }
}

class LocalSubprocess final : public Subprocess {
 public:
  LocalSubprocess(Scope& scope, bool is_kept) : scope_(scope), is_kept_(is_kept) {}

  Task<Result<Exit>> run(Actor /*actor*/, Command command, OutputSink sink, Stop stop) override {
    const auto marker = marker_name_ + '=' + std::to_string(++commands_);
    const auto input = command.input;
    auto child = spawn(std::move(command), marker);
    if (!child) co_return fail(child.error());
    if (!is_kept_ && !std::exchange(has_spawned_, true)) scope_.spawn(end_leftovers());

    StopSource ended;
    TaskGroup feeding;
    if (input) feeding.spawn(feed(**child, input, ended.stop()));
    const auto pumped = co_await guarded([&] { return pump(**child, sink, stop); });
    ended.request({.kind = StopCause::kDisposed});
    co_await feeding.drain();
    if (!pumped) co_return fail(pumped.error());
    const ProcessFamily family{.marker = marker + '\0', .session = (*child)->pid()};
    const bool stopped = !(*child)->exit_code();
    if (stopped) {
      co_await end_family(family);
      const Deadline deadline(std::chrono::seconds(1), {});
      std::ignore = co_await pump(**child, sink, deadline.stop());
    } else if ((*child)->reap()) {
      leftovers_.merge(co_await members_of(family));
    }
    for (auto& pipe : (*child)->take_open_pipes())
      scope_.spawn(discard_output(std::move(pipe), scope_.stop()));
    co_return Exit{(*child)->exit_code().value_or(kKilled), stopped};
  }

 private:
  Result<std::unique_ptr<ChildProcess>> spawn(Command command, const std::string& marker) {
    if (std::ranges::any_of(command.argv, [](auto& word) { return word.contains('\0'); })) {
      return fail(kNotStarted, "An argument cannot hold a NUL character. Write it as an escape.");
    }
    auto& environment = command.environment;
    environment["PWD"] = command.cwd;
    std::vector<const char*> inherited;
    if (scope_.listeners(&kChildEnvironment).empty()) {
      // As in a worker, whose environment was filtered when it started: nothing needs copying.
      if (const char* path = std::getenv("PATH")) environment.try_emplace("PATH", path);
      inherited = own_variables(environment);
    } else {
      auto filtered = own_environment();
      emit(scope_, kChildEnvironment, filtered);
      environment.merge(filtered);
    }
    auto program = find_program(command.argv.at(0), environment);
    if (!program) return fail(program.error());

    const auto name = command.argv.front();
    if (is_kept_) {
      command.argv.front() = std::exchange(*program, own_executable());
      command.argv.insert(command.argv.begin(), {"rein", kKeepCommand});
    }
    SpawnOptions options{.program = std::move(*program),
                         .argv = std::move(command.argv),
                         .environment = assignments_of(environment),
                         .cwd = std::move(command.cwd),
                         .merge_output = command.merge_output,
                         .has_input = command.input != nullptr,
                         .inherited = std::move(inherited)};
    options.environment.push_back(marker);
    auto child = ChildProcess::spawn(options);
    if (child) return std::move(*child);
    if (child.error() == E2BIG) {
      return fail(kNotStarted, "The command is too long. Write it to a file, and run that.");
    }
    return fail(kNotStarted, "{} could not be started in {}: {}. Check that the folder exists.",
                name, options.cwd, errno_text(child.error()));
  }

  static Task<> feed(ChildProcess& child, InputSource input, Stop stop) {
    for (;;) {
      auto bytes = co_await input(stop);
      if (bytes.empty() || !co_await child.write(std::move(bytes), stop)) break;
    }
    child.close_input();
  }

  static Task<Result<>> pump(ChildProcess& child, const OutputSink& sink, Stop stop) {
    while (const auto output = co_await child.read(stop)) {
      co_await sink(output->is_stderr ? Stream::err : Stream::out, output->bytes);
    }
    co_return {};
  }

  Task<> end_leftovers() {
    co_await Condition().wait(scope_.stop());
    co_await end_family({.marker = marker_name_ + '=', .known = leftovers_});
  }

  Scope& scope_;
  /// Whether each program runs under a keeper.
  bool is_kept_;

  /// Every descendant inherits this variable, which is how it is found later.
  std::string marker_name_ = "REIN_COMMAND_" + random_id();
  std::set<Process> leftovers_;
  std::size_t commands_ = 0;
  bool has_spawned_ = false;
};

Result<std::unique_ptr<Subprocess>> apply(Scope& scope, Empty /*config*/) {
  return std::make_unique<LocalSubprocess>(scope, false);
}

class KeptPrograms final : public HostPrograms {
 public:
  explicit KeptPrograms(Scope& scope) : programs_(scope, true) {}

  Task<Result<Exit>> run(Command command, OutputSink sink, Stop stop) override {
    return programs_.run({}, std::move(command), std::move(sink), std::move(stop));
  }

 private:
  LocalSubprocess programs_;
};

Result<std::unique_ptr<HostPrograms>> apply_host(Scope& scope, Empty /*config*/) {
  return std::make_unique<KeptPrograms>(scope);
}

}  // namespace

Plugin subprocess_local_plugin() { return make_plugin("subprocess-local", &apply); }

Plugin host_programs_plugin() { return make_plugin("host-programs", &apply_host); }

}  // namespace rein
