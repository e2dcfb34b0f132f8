#include "app/commands.hpp"

#include <unistd.h>

#include "app/catalog.hpp"
#include "app/composition.hpp"
#include "app/config_dump.hpp"
#include "async/clock.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "config/variables.hpp"
#include "frontends/headless/approval_prompt.hpp"
#include "frontends/headless/demo.hpp"
#include "frontends/headless/run.hpp"
#include "frontends/headless/task_text.hpp"
#include "frontends/headless/terminal_text.hpp"
#include "frontends/manage/manage.hpp"
#include "io/descriptor.hpp"
#include "kernel/tree.hpp"
#include "seams/sandbox.hpp"

namespace rein {
namespace {

using Subcommand = Invocation::Command;

/// The limit on time also ends a wait for stdin, or for a reader of stdout, where no agent can.
Duration time_limit(std::span<const Row> rows) {
  constexpr Duration kNone = std::chrono::years(1);
  const auto row = std::ranges::find(rows, "limits", &Row::name);
  if (row == rows.end() || row->disabled) return kNone;
  return from_json<Duration>(member(row->config, "maxTime")).value_or(kNone);
}

Task<ExitCode> print(Result<std::string> text, Stop stop) {
  if (!text) co_return report(text.error());
  const auto written = co_await write_all(
      STDOUT_FILENO, ::isatty(STDOUT_FILENO) ? inert(*text) : *text, std::move(stop));
  co_return written ? ExitCode::done : report({.message = "stdout could not be written."});
}

/// One command, on a mounted tree.
class Dispatcher {
 public:
  Dispatcher(Scope& scope, const Invocation& invocation, std::string folder, Stops stops)
      : scope_(scope),
        invocation_(invocation),
        folder_(std::move(folder)),
        stops_(std::move(stops)) {}

  Task<ExitCode> carry_out() {
    const auto& word = invocation_.argument;
    switch (invocation_.command) {
      case Subcommand::demo:
        if (has<Api>() && has<Shell>())
          co_return co_await run_demo(get<Api>(), get<Shell>(), invocation_.json, stops_);
        break;
      case Subcommand::doctor:
        if (has<Api>() && has<Sandbox>()) co_return co_await doctor();
        break;
      case Subcommand::login:
        if (has<Credentials>())
          co_return co_await print(co_await log_in(get<Credentials>(), word, stops_.interrupt),
                                   stops_.patience);
        break;
      case Subcommand::grants_list:
        if (has<Approvals>())
          co_return co_await print(list_grants(get<Approvals>(), folder_, invocation_.json),
                                   stops_.patience);
        break;
      case Subcommand::grants_revoke:
        if (has<Approvals>())
          co_return co_await print(get<Approvals>().revoke(folder_, word).transform([] {
            return std::string("Revoked.\n");
          }),
                                   stops_.patience);
        break;
      case Subcommand::sessions_show:
        if (has<SessionStore>())
          co_return co_await print(
              co_await show_session(get<SessionStore>(), word, invocation_.audit, invocation_.json),
              stops_.patience);
        break;
      default:
        if (has<Api>()) co_return co_await run();
    }
    co_return report(
        fail(kBadConfig,
             "This command needs the service \"{}\", and no row provides it. See rein config dump.",
             last_needed_)
            .error());
  }

 private:
  template <class Service>
  bool has() {
    last_needed_ = Service::kService;
    return scope_.offers(last_needed_);
  }

  template <class Service>
  Service& get() {
    return *scope_.require<Service>();
  }

  Task<ExitCode> run() {
    // A session stores nothing before its first event, and a missing key should not wait for stdin.
    auto& api = get<Api>();
    const bool is_interactive = has_user_at_terminal() && !invocation_.no_stdin;
    const auto session = co_await api.call(CreateSession{folder_, is_interactive});
    if (!session) co_return report(session.error());
    auto task = co_await task_text(invocation_.argument, !invocation_.no_stdin, stops_.patience);
    if (!task) co_return report(task.error());
    co_return co_await run_task(api, session->session_id,
                                {std::move(*task), invocation_.json, is_interactive}, stops_);
  }

  Task<ExitCode> doctor() {
    const auto session = co_await get<Api>().call(CreateSession{folder_});
    const auto model = session ? formatted("{}/{}.", session->model.provider, session->model.model)
                               : session.error().message;
    const auto sandbox = co_await get<Sandbox>().diagnose(folder_);
    const auto code = co_await print(
        formatted("Model: {}\n{}\n", model,
                  sandbox ? *sandbox : "Sandbox: not usable. " + sandbox.error().message),
        stops_.patience);
    co_return sandbox ? code : ExitCode::failed;
  }

  Scope& scope_;
  const Invocation& invocation_;
  std::string folder_;
  Stops stops_;
  std::string_view last_needed_;
};

void report_plugin_error(std::string_view scope, const Error& error) {
  report({error.code, formatted("{}: {}", scope, error.message)});
}

}  // namespace

Task<ExitCode> carry_out(Invocation invocation, Stop interrupt) {
  std::error_code error;
  const auto folder = std::filesystem::current_path(error);
  if (error)
    co_return report(
        fail(kBadConfig, "The current folder is gone. Change to one that exists.").error());
  if (invocation.command == Subcommand::trust)
    co_return co_await print(trust_project(folder), interrupt);

  const auto written = rows_for(invocation, folder);
  const auto rows =
      written.and_then([](auto& each) { return with_variables(each, environment_variable); });
  if (!rows) co_return report(rows.error());

  const auto catalog = built_in_plugins();
  Tree tree(Scope::root(report_plugin_error));
  auto code = ExitCode::done;
  if (const auto mounted = tree.mount(*rows, catalog); !mounted) {
    code = report(mounted.error());
  } else if (invocation.command == Subcommand::config_dump) {
    code = co_await print(dump_rows(*written, catalog), interrupt);
  } else {
    const Deadline patience(time_limit(*rows), interrupt);
    code = co_await Dispatcher(*tree.level().attach("command"), invocation, folder,
                               {interrupt, patience.stop()})
               .carry_out();
  }
  co_await tree.close();
  co_return code;
}

}  // namespace rein
