#include "app/commands.hpp"

#include "app/catalog.hpp"
#include "app/mounted_tree.hpp"
#include "async/clock.hpp"
#include "io/libcurl.hpp"
#include "kernel/dispatch.hpp"
#include "seams/limits.hpp"

namespace rein {
namespace {

/// The limit on time also ends a wait for stdin, or for a reader of stdout, where no agent can.
Duration patience_in(const Scope& scope) {
  Duration limit = std::chrono::years(1);
  emit(scope, kTimeLimit, limit);
  return limit;
}

Task<Result<ExitCode>> run_mounted(const Subcommand& command, Invoked& invoked, MountedTree& tree) {
  invoked.rows = tree.composer().first.rows;
  invoked.written_rows = tree.composer().first.written_rows;
  invoked.catalog = tree.composer().catalog;
  invoked.scope = &tree.scope();
  const Deadline patience(patience_in(tree.scope()), invoked.stops.interrupt);
  invoked.stops.patience = patience.stop();
  co_return co_await guarded([&] { return command.run(invoked); });
}

Task<Result<ExitCode>> run_in_folder(const Invocation& invocation, Invoked& invoked) {
  const auto& command = invocation.command;
  if (command.setup == Setup::none || command.setup == Setup::server) {
    const auto catalog = built_in_plugins();
    invoked.catalog = catalog;
    invoked.mounter = mounter_for(invocation);
    co_return co_await command.run(invoked);
  }
  MountedTree tree(invocation, invoked.folder);
  const auto mounted = co_await tree.mount();
  const auto code = mounted ? co_await run_mounted(command, invoked, tree) : fail(mounted.error());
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
  if (invocation.command.setup >= Setup::task) start_loading_libcurl();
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
