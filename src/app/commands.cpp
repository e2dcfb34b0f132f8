#include "app/commands.hpp"

#include "app/catalog.hpp"
#include "app/composition.hpp"
#include "async/clock.hpp"
#include "base/text.hpp"
#include "io/libcurl.hpp"
#include "kernel/dispatch.hpp"
#include "kernel/tree.hpp"
#include "seams/limits.hpp"

namespace rein {
namespace {

void report_plugin_error(std::string_view scope, const Error& error) {
  report({error.code, formatted("{}: {}", scope, error.message)});
}

/// The limit on time also ends a wait for stdin, or for a reader of stdout, where no agent can.
Duration patience_in(const Scope& scope) {
  Duration limit = std::chrono::years(1);
  emit(scope, kTimeLimit, limit);
  return limit;
}

Task<Result<ExitCode>> run_mounted(const Subcommand& command, Invoked& invoked, Scope& scope) {
  for (const auto service : command.needs) {
    if (scope.offers(service)) continue;
    co_return fail(
        kBadConfig,
        "This command needs the service \"{}\", and no row provides it. See rein config dump.",
        service);
  }
  const Deadline patience(patience_in(scope), invoked.stops.interrupt);
  invoked.stops.patience = patience.stop();
  invoked.scope = &scope;
  co_return co_await guarded([&] { return command.run(invoked); });
}

Task<Result<ExitCode>> run_in_folder(const Invocation& invocation, Invoked& invoked) {
  const auto& command = invocation.command;
  const auto catalog = built_in_plugins();
  invoked.catalog = catalog;
  if (command.setup == Setup::none) co_return co_await command.run(invoked);
  Settings settings(invocation, invoked.folder);
  auto composition = settings.compose();
  if (!composition) co_return fail(composition.error());
  for (const auto& warning : composition->warnings) tell(warning);
  Tree tree(Scope::root(report_plugin_error));
  const auto composer = std::make_shared<Composer>(tree, catalog, std::move(*composition),
                                                   std::bind_front(&Settings::compose, &settings));
  const auto& rows = composer->first.rows;
  invoked.rows = rows;
  invoked.written_rows = composer->first.written_rows;

  auto services = command.needs;
  services.append_range(command.uses);
  auto mounted = command.setup >= Setup::agent
                     ? tree.mount(rows, catalog)
                     : tree.mount(rows_providing(services, rows, catalog), catalog);
  if (mounted) mounted = tree.level().provide(Composer::kService, composer);
  Refresh refresh{.may_load = [](const std::string&) { return true; }};
  if (mounted) mounted = co_await dispatch(tree.level(), kRefresh, refresh);
  const auto code = mounted
                        ? co_await run_mounted(command, invoked, *tree.level().attach("command"))
                        : fail(mounted.error());
  co_await tree.close();
  co_return code;
}

Task<Result<ExitCode>> run_with_restarts(const Invocation& given, std::string folder,
                                         Stop interrupt, CommandBody body) {
  for (auto invocation = given;;) {
    invocation.command.run = body;
    Invoked invoked{invocation.arguments, folder, {interrupt, interrupt}};
    const auto code = co_await run_in_folder(invocation, invoked);
    if (!code) co_return code;
    if (invoked.restart_in.empty() && invoked.restart_with.empty()) co_return code;
    if (!invoked.restart_in.empty()) folder = invoked.restart_in;
    if (!invoked.restart_without.empty()) invocation = given;
    for (const auto& option : invoked.restart_without) invocation.drop(option);
    for (const auto& [flag, value] : invoked.restart_with) invocation.add(flag, value);
  }
}

}  // namespace

Task<ExitCode> carry_out(Invocation invocation, Stop interrupt) {
  // It takes longer than all else before the first request, so nothing comes before it.
  if (invocation.command.setup == Setup::task) start_loading_libcurl();
  std::error_code error;
  std::string folder = std::filesystem::current_path(error);
  if (error)
    co_return report(
        fail(kBadConfig, "The current folder is gone. Change to one that exists.").error());
  const MountAndRun mount_and_run =
      std::bind_front(run_with_restarts, std::cref(invocation), folder, interrupt);
  const auto& command = invocation.command;
  const auto code = co_await (command.around ? command.around(folder, interrupt, mount_and_run)
                                             : mount_and_run(command.run));
  co_return code ? *code : report(code.error());
}

}  // namespace rein
