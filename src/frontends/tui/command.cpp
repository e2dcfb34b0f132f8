#include "frontends/tui/command.hpp"

#include <unistd.h>
#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/opening.hpp"
#include "frontends/slash_commands.hpp"
#include "frontends/tui/chat.hpp"
#include "frontends/tui/first_run.hpp"
#include "frontends/tui/text/ftxui_module.hpp"
#include "io/libcurl.hpp"
#include "seams/credentials.hpp"

namespace rein {
namespace tui {
namespace {

using enum Entry::Kind;

std::vector<std::string> secrets_in(Credentials* credentials) {
  return credentials ? credentials->secrets() : std::vector<std::string>();
}

/// From the first question to the last session. Each step that returns early has ended it, or has
/// asked for a restart.
class TerminalUi {
 public:
  /// `link` is set while a session is open, and outlives the plugins.
  TerminalUi(Invoked& invoked, Console& console, SessionLink*& link)
      : invoked_(invoked),
        console_(console),
        composer_(History(invoked.folder,
                          std::bind_front(&secrets_in, invoked.scope->require<Credentials>()))),
        link_(link) {
    invoked.scope->on(kPreparing, [&link](const Preparation& now) {
      if (link) link->activity.preparation = now;
    });
  }

  Task<Result<>> run() {
    const auto id = co_await chosen_session(invoked_);
    if (!id || wants_restart()) co_return id.transform([](auto&) {});
    const auto goes_on = co_await settle_trust(console_, invoked_);
    if (!goes_on || !*goes_on) co_return goes_on.transform([](bool) {});
    auto session = co_await first_session(*id);
    for (bool is_first = true; session && *session; is_first = false)
      session = co_await converse(std::move(**session), is_first);
    co_return session.transform([](auto&) {});
  }

 private:
  using Next = Task<Result<std::optional<SessionInfo>>>;

  bool wants_restart() const {
    return !invoked_.restart_in.empty() || !invoked_.restart_with.empty();
  }

  CreateSession opening() const {
    return {invoked_.folder, true, restrictions_in(invoked_.arguments)};
  }

  Next first_session(std::string id) {
    auto params = opening();
    auto session = co_await open_session(invoked_, id, params);
    if (!session && session.error().code == kBadConfig) {
      const auto is_mended = co_await set_up_model(console_, invoked_, params.model);
      if (!is_mended) co_return fail(is_mended.error());
      if (*is_mended) session = co_await open_session(invoked_, id, params);
    }
    if (session || session.error().code != kMoreRestricted) co_return session;
    co_return (co_await restrict_as_before(invoked_, id)).transform([](ExitCode) {
      return std::optional<SessionInfo>();
    });
  }

  /// The one that is open stays so until this has succeeded.
  Next other_session(CommandOutput wish, CallConfig model) {
    auto& api = invoked_.service<Api>();
    auto params = opening();
    if (wish.then != Then::open_session) params.model = std::move(model);
    if (wish.then == Then::quit) co_return std::nullopt;
    // The restrictions that this session was resumed with are not those of any other.
    const bool has_inherited = invoked_.arguments.has(kReset) && wish.then != Then::open_branch;
    if (wish.then == Then::new_session && !has_inherited) co_return co_await api.call(params);
    if (wish.then != Then::new_session) {
      const auto settled =
          co_await settle_folder(invoked_, invoked_.service<SessionStore>(), wish.session_id);
      if (!settled) co_return fail(settled.error());
    }
    if (!wants_restart() && !has_inherited) {
      const auto session =
          co_await api.call(ResumeSession{params, wish.session_id, false, {}, true, true, true});
      if (session || session.error().code != kMoreRestricted) co_return session;
    }
    // It needs other settings than those that are mounted.
    restart_in_session(invoked_, wish.then == Then::new_session ? "" : wish.session_id,
                       params.model);
    co_return std::nullopt;
  }

  Next attend(SessionLink& link, bool is_first) {
    auto ready = co_await link.open();
    if (ready && is_first) ready = co_await run_flag_commands(invoked_, link.id());
    if (!ready) co_return fail(ready.error());
    link.transcript.add({note, std::exchange(news_, {})});
    Chat chat(invoked_, console_, composer_, link);
    const auto task = valid_utf8(invoked_.arguments.text("task"));
    if (is_first && !trimmed(task).empty()) {
      co_await chat.submit(task, Delivery::followup, invoked_.arguments.all("--image"));
    } else if (is_first) {
      for (const auto& path : invoked_.arguments.all("--image"))
        composer_.editor.insert(formatted("@\"{}\" ", valid_utf8(path)));
    }
    for (;;) {
      const auto wish = co_await chat.run();
      auto next = co_await other_session(wish, link.status.model);
      if (next) {
        news_ = wish.then == Then::new_session ? "This is a new session." : wish.text;
        if (!wish.draft.empty()) composer_.editor.set(wish.draft);
        co_return next;
      }
      link.transcript.add({failure, next.error().message});
    }
  }

  Next converse(SessionInfo session, bool is_first) {
    SessionLink link(invoked_.service<Api>(), console_, composer_, std::move(session));
    link_ = &link;
    auto next = co_await guarded([&] { return attend(link, is_first); });
    const auto closed = co_await link.close();
    if (link.is_stored())
      link.transcript.add({note, formatted("To go on: rein --resume {}", link.id())});
    if (next && *next)
      console_.print({{}, {{repeated("━", std::min(console_.size().width, 40)), kDim}}});
    link_ = nullptr;
    co_return closed ? next : fail(closed.error());
  }

  Invoked& invoked_;
  Console& console_;
  Composer composer_;
  SessionLink*& link_;
  /// For the start of the next session.
  std::string news_;
};

Task<Result<ExitCode>> run_mounted(Console& console, SessionLink*& link, Invoked& invoked) {
  const auto layout = co_await offload([] { return loaded_ftxui(); });
  if (!layout) co_return fail(layout.error());
  // It would slow the start, and should not slow the first message.
  const Timer preload(Duration(5), &start_loading_libcurl);
  co_return done_after(co_await TerminalUi(invoked, console, link).run());
}

Line greeting(const std::string& folder) {
  const auto home = environment_variable("HOME").value_or("/");
  const auto shown =
      home != "/" && is_within(folder, home) ? '~' + folder.substr(home.size()) : folder;
  return {{"rein", kStrong}, {" " REIN_VERSION " in ", kDim}, {shown}};
}

/// The editor is there before the settings are read. What is typed meanwhile waits for the session.
Task<Result<ExitCode>> hold_terminal(std::string folder, Stop interrupt,
                                     MountAndRun mount_and_run) {
  if (!::isatty(STDIN_FILENO) || !::isatty(STDOUT_FILENO) ||
      environment_variable("TERM") == "dumb") {
    co_return fail(kBadConfig,
                   "The terminal UI needs a terminal. Without one, use rein run TASK. rein --help "
                   "lists the commands.");
  }
  Console console(interrupt);
  Editor empty;
  const Console::Showing showing(console,
                                 [&](Size size) { return editor_rows(empty, size, false); });
  console.print({greeting(folder)});
  co_await console.flush();
  EventLoop::current().post_blocking([] { loaded_ftxui(); }, [] {});

  SessionLink* link = nullptr;
  report_sink() = [&](const std::string& message) {
    const Entry entry{warning, message};
    if (link) link->transcript.add(entry);
    if (!link) console.print(lines_of(entry, console.size().width, Detail::whole));
  };
  const auto code = co_await guarded([&] {
    return mount_and_run(std::bind_front(run_mounted, std::ref(console), std::ref(link)));
  });
  report_sink() = nullptr;
  co_await console.close();
  co_return code;
}

}  // namespace
}  // namespace tui

Subcommand terminal_ui_command() {
  auto command = with_session_options(
      {.name = kTerminalUi,
       .help = "Open the terminal UI in this folder. The word tui can be left out",
       .options = {{"task", Takes::one, "", "What to begin with"}, kImageOption},
       .around = &tui::hold_terminal});
  command.setup = Setup::agent;
  return command;
}

}  // namespace rein
