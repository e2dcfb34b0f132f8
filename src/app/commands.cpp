#include "app/commands.hpp"

#include <unistd.h>

#include "app/catalog.hpp"
#include "app/config_dump.hpp"
#include "async/clock.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/variables.hpp"
#include "frontends/headless/demo.hpp"
#include "frontends/headless/run.hpp"
#include "frontends/headless/task_text.hpp"
#include "io/descriptor.hpp"
#include "kernel/tree.hpp"

namespace rein {
namespace {

using Subcommand = Invocation::Command;

/// Flags are the last patch. One also enables its row, so that a limit is never silently ignored.
Document patch_for(const SettingFlag& setting) {
  const JsonObject entry{{"id", setting.row},
                         {"disabled", false},
                         {"merge", JsonObject{{setting.key, setting.value}}}};
  return {.value = JsonArray(1, entry), .origins = {{"", setting.flag}}};
}

Result<std::vector<Row>> rows_for(const Invocation& invocation) {
  auto layers = rein_home().and_then([&](std::filesystem::path home) {
    return load_layers({std::move(home), invocation.profile, invocation.patch_files});
  });
  if (!layers) return fail(layers.error());
  for (const auto& setting : invocation.settings) layers->push_back(patch_for(setting));
  auto rows = compose(*layers);
  // The demo's adapter is the last row, so it is the default only if no other is usable.
  if (!rows || invocation.command != Subcommand::demo ||
      std::ranges::contains(*rows, "llm-replay", &Row::name))
    return rows;
  layers->push_back(built_in_bundle("demo").value());
  return compose(*layers);
}

template <class Service>
Result<Service*> service(Scope& scope) {
  if (auto* found = scope.require<Service>()) return found;
  return fail(
      kBadConfig,
      "This command needs the service \"{}\", and no row provides it. See rein config dump.",
      Service::kService);
}

/// The limit on time also ends a wait for stdin, or for a reader of stdout, where no agent can.
Duration time_limit(std::span<const Row> rows) {
  constexpr Duration kNone = std::chrono::years(1);
  const auto row = std::ranges::find(rows, "limits", &Row::name);
  if (row == rows.end() || row->disabled) return kNone;
  return from_json<Duration>(member(row->config, "maxTime")).value_or(kNone);
}

Task<ExitCode> run_front_end(Scope& scope, const Invocation& invocation, Stops stops) {
  const auto api = service<Api>(scope);
  if (!api) co_return report(api.error());
  if (invocation.command == Subcommand::demo) {
    const auto shell = service<Shell>(scope);
    co_return shell ? co_await run_demo(**api, **shell, invocation.json, stops)
                    : report(shell.error());
  }
  std::error_code error;
  const auto cwd = std::filesystem::current_path(error);
  if (error)
    co_return report(
        fail(kBadConfig, "The current folder is gone. Change to one that exists.").error());
  // A session stores nothing before its first event, and a missing key should not wait for stdin.
  const auto session = co_await (*api)->call(CreateSession{cwd});
  if (!session) co_return report(session.error());
  auto task = co_await task_text(invocation.task, !invocation.no_stdin, stops.patience);
  if (!task) co_return report(task.error());
  co_return co_await run_task(**api, session->session_id, {std::move(*task), invocation.json},
                              stops);
}

void report_plugin_error(std::string_view scope, const Error& error) {
  report({error.code, formatted("{}: {}", scope, error.message)});
}

}  // namespace

Task<ExitCode> carry_out(Invocation invocation, Stop interrupt) {
  const auto written = rows_for(invocation);
  const auto rows =
      written.and_then([](auto& each) { return with_variables(each, environment_variable); });
  if (!rows) co_return report(rows.error());

  const auto catalog = built_in_plugins();
  Tree tree(Scope::root(report_plugin_error));
  auto code = ExitCode::done;
  if (const auto mounted = tree.mount(*rows, catalog); !mounted) {
    code = report(mounted.error());
  } else if (invocation.command != Subcommand::config_dump) {
    const Deadline patience(time_limit(*rows), interrupt);
    code = co_await run_front_end(*tree.level().attach("headless"), invocation,
                                  {interrupt, patience.stop()});
  } else if (!co_await write_all(STDOUT_FILENO, dump_rows(*written, catalog), interrupt)) {
    code = report({.message = "stdout could not be written."});
  }
  co_await tree.close();
  co_return code;
}

}  // namespace rein
