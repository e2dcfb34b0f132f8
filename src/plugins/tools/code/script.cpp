#include "plugins/tools/code/script.hpp"

#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/javascript/engine.hpp"
#include "kernel/dispatch.hpp"
#include "seams/bounded_output.hpp"

namespace rein {
namespace {

constexpr std::string_view kFailed = "CODE_RUN_FAILED";
constexpr std::string_view kNothing =
    "The program ended, and printed and returned nothing. It is the body of a function, so a value "
    "needs a return outside any other function.";
constexpr std::size_t kLargestProgram = 256U << 10U;
constexpr std::size_t kLongestError = 4000;

class Run {
 public:
  Run(const ScriptRunner& runner, ToolCall& call, ScriptHost& host, std::string code)
      : runner_(runner),
        call_(call),
        host_(host),
        code_(std::move(code)),
        output_(runner.fs, call.actor, "program", runner.limits.max_bytes),
        peer_({.on_request = std::bind_front(&Run::answer, this),
               .on_notification = std::bind_front(&Run::hear, this),
               .on_noise = [this](std::string_view) {
                 peer_.close("It passed on a value that is over 64 MiB or nested too deeply.");
               }}) {}

  Task<ToolOutput> finish(JsonObject script) {
    TaskGroup engine;
    engine.spawn(run_engine());
    const Deadline deadline(runner_.limits.timeout, call_.stop);
    const auto returned = co_await peer_.call("run", std::move(script), deadline.stop());
    peer_.close("The program has ended.");
    // One that has returned exits at the end of its input, which is quicker than being killed.
    if (!returned) ended_.request({.kind = StopCause::kDisposed});
    const Timer patience(std::chrono::seconds(1),
                         [this] { ended_.request({.kind = StopCause::kDisposed}); });
    co_await engine.drain();
    co_await peer_.drain();

    if (returned) co_await output_.add(text_of(*returned));
    ToolOutput output{.content = co_await output_.finish()};
    auto& content = output.content;
    if (!returned) {
      output.error_code = call_.stop.requested() ? kAborted : kFailed;
      content = formatted("Error: {}{}", problem_in(returned.error()),
                          content.empty() ? "" : "\nIt had printed:\n" + content);
    }
    if (content.empty()) content = kNothing;
    if (content.ends_with('\n')) content.pop_back();
    content += host_.remarks(!returned);
    co_return output;
  }

 private:
  Task<> run_engine() {
    const auto& limits = runner_.limits;
    const Command command{
        .argv = javascript_command(JavaScriptJob::script, limits.memory_mb, limits.busy_time),
        .cwd = "/",
        .input = std::bind_front(&RpcPeer::outgoing, &peer_)};
    const auto exit = co_await guarded([&] {
      return runner_.subprocess.run(call_.actor, command, std::bind_front(&Run::take, this),
                                    ended_.stop());
    });
    peer_.close(exit ? formatted("The program's process ended with code {}.", exit->code)
                     : exit.error().message);
  }

  Task<> take(Stream stream, std::string_view bytes) {
    if (stream == Stream::out) peer_.feed(bytes);
    const auto printed = std::exchange(printed_, {});
    if (printed.empty()) co_return;
    emit(call_.agent.scope(), kToolOutput, printed);
    co_await output_.add(printed);
    total_printed_ += printed.size();
    if (total_printed_ > BoundedOutput::kMostSpilled)
      peer_.close("It printed more than 64 MiB, and was stopped. Print less.");
  }

  Task<RpcResult> answer(std::string /*method*/, Json params, Stop stop) {
    auto value = co_await host_.answer(std::move(params), std::move(stop));
    if (!value) co_return std::unexpected(RpcError::of(value.error()));
    co_return std::move(*value);
  }

  void hear(std::string_view method, const Json& params) {
    const auto text = text_of(member(params, "text"));
    if (method == "fatal")
      peer_.close(limit_passed(params));
    else if (method == "log")
      printed_.append(text).push_back('\n');
    else
      host_.hear(method, text);
  }

  std::string limit_passed(const Json& params) const {
    const auto reason = text_of(member(params, "reason"));
    if (reason == "stack") return "It recursed too deeply.";
    if (reason != "time")
      return formatted("It ran out of memory, of which it has {} MB.", runner_.limits.memory_mb);
    const auto lines = split(code_, '\n');
    const auto line = from_json<std::size_t>(member(params, "line")).value_or(0);
    return formatted(
        "It computed for more than {}, and was stopped.{}", duration_text(runner_.limits.busy_time),
        line == 0 || line > lines.size()
            ? ""
            : formatted("\n  near line {}: {}", line, abridged(trimmed(lines[line - 1]), 160)));
  }

  std::string problem_in(const RpcError& error) const {
    if (error.code != RpcError::kCancelled) return abridged(error.message, kLongestError);
    if (call_.stop.requested()) return "The turn was cancelled, and the program was stopped.";
    return formatted("It ran for more than {}, and was stopped.",
                     duration_text(runner_.limits.timeout));
  }

  const ScriptRunner& runner_;
  ToolCall& call_;
  ScriptHost& host_;
  std::string code_;
  BoundedOutput output_;
  std::string printed_;
  std::uint64_t total_printed_ = 0;
  StopSource ended_;
  RpcPeer peer_;
};

}  // namespace

Task<Result<ToolOutput>> ScriptRunner::run(ToolCall& call, JsonObject script,
                                           ScriptHost& host) const {
  std::string code(text_of(script["code"]));
  if (code.size() > kLargestProgram)
    co_return fail(kInvalidArguments, "The program is over 256 KiB. Put its data into files.");
  co_return co_await Run(*this, call, host, std::move(code)).finish(std::move(script));
}

}  // namespace rein
