#include "plugins/tools/code/dispatcher.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "session/code_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostLogged = 4000;

}  // namespace

Task<Result<Json>> Dispatcher::answer(Json params, Stop stop) {
  auto block =
      tools_.unwrapped(caller_.agent.scope(), {formatted("{}:code:{}", caller_.id, ++made_),
                                               std::string(text_of(member(params, "name"))),
                                               json_text(member(params, "arguments"))});
  if (block.name == kRunCode)
    co_return fail(kInvalidArguments, "A program cannot call run_code. Call a function.");
  auto output = co_await dispatch(std::move(block), std::move(stop));
  if (output.error_code.empty())
    co_return output.value.is_null() ? Json(output.content) : std::move(output.value);
  std::string_view message = output.content;
  if (constexpr std::string_view kStart = "Error: "; message.starts_with(kStart))
    message.remove_prefix(kStart.size());
  co_return fail(output.error_code, "{}", message);
}

Task<> Dispatcher::await_room(std::size_t most_others) {
  while (running_ > most_others) co_await ended_.wait();
}

Task<ToolOutput> Dispatcher::dispatch(ToolCallBlock block, Stop stop) {
  Condition turn;
  queue_.push_back(&turn);
  while (queue_.front() != &turn) co_await turn.wait();
  const auto let_next_in = [this] {
    queue_.pop_front();
    if (!queue_.empty()) queue_.front()->notify();
  };
  auto& session = caller_.agent.session();
  ToolRun run(tools_, caller_.agent, block, stop);
  run.call().caller = &caller_;
  const bool is_barrier = run.mode() == ToolMode::exclusive;
  co_await await_room(is_barrier ? 0 : most_at_once_ - 1);
  if (stop.requested()) {
    let_next_in();
    co_return ToolOutput::failure({std::string(kAborted), "The program has ended."});
  }

  session.append(CodeCallStarted{block.id, block.name, std::move(block.arguments)});
  const bool is_admitted = co_await run.admit();
  ++running_;
  if (!is_barrier) let_next_in();
  if (is_admitted) {
    // The log has to show what may have changed something, whenever the machine stops.
    const auto synced = run.call().effect > Effect::reads ? co_await session.sync() : Result<>();
    if (synced)
      co_await run.execute();
    else
      run.refuse(synced.error());
  }
  auto output = co_await run.finish();
  record(run.call(), output);
  co_await session.room();
  --running_;
  ended_.notify();
  if (is_barrier) let_next_in();
  co_return output;
}

void Dispatcher::record(ToolCall& call, const ToolOutput& output) {
  auto& session = caller_.agent.session();
  session.append(CodeCallEnded{call.id, abridged(output.content, kMostLogged), output.error_code,
                               output.meta});
  if (const auto path = text_of(member(output.meta, "changed")); !path.empty())
    session.append(FilesChanged{{std::string(path)}, 1});
  if (call.effect > Effect::reads && output.error_code.empty()) ++changes_[call.name];
  caller_.contexts.append_range(call.contexts);
  caller_.concludes_turn |= call.concludes_turn;
}

std::string Dispatcher::remarks(bool has_failed) const {
  if (!has_failed || changes_.empty()) return {};
  std::vector<std::string> counts;
  counts.reserve(changes_.size());
  for (const auto& [name, count] : changes_)
    counts.push_back(formatted("{} of {}", counted(count, "call"), name));
  return formatted("\n[Before that it made {}, and nothing was undone.]", joined(counts, ", "));
}

}  // namespace rein
