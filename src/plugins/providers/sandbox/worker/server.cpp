#include "plugins/providers/sandbox/worker/server.hpp"

#include "io/descriptor_passing.hpp"
#include "io/process_family.hpp"
#include "io/relay.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

template <class T>
Result<Frame> framed(const Result<T>& result) {
  return result.transform([](const T& value) { return Frame{to_json(value)}; });
}

}  // namespace

Task<bool> WorkerServer::serve() {
  co_await channel_.send(JsonObject{{"id", 0}, {"result", true}});
  bool is_dismissed = false;
  while (auto frame = co_await channel_.receive({})) {
    const auto id = integer_of(member(frame->head, "id")).value_or(0);
    const auto op = text_of(member(frame->head, "op"));
    is_dismissed = op == "close";
    if (is_dismissed) break;
    if (op != "taken" && op != "stop" && op != "input") {
      if (op == "run" || op == "talk") runs_.try_emplace(id, scope_.stop());
      scope_.spawn(answer(id, std::move(*frame)));
    } else if (const auto run = runs_.find(id); run != runs_.end()) {
      if (op == "stop") run->second.stop.request({.kind = StopCause::kUser});
      if (op == "taken") run->second.untaken -= kOutputBatch;
      if (op == "input") {
        run->second.input += frame->body;
        run->second.has_all_input = frame->body.empty();
        run->second.fed.notify();
      }
      taken_.notify();
    }
  }
  is_heard_ = false;
  taken_.notify();
  co_return is_dismissed;
}

Task<> WorkerServer::notify(std::string notice) {
  co_await channel_.send(JsonObject{{"id", 0}, {"notice", notice}});
}

Task<> WorkerServer::answer(std::int64_t id, Frame request) {
  const auto reply = co_await guarded([&] { return perform(id, std::move(request)); });
  runs_.erase(id);
  if (reply) {
    co_await channel_.send(JsonObject{{"id", id}, {"result", reply->head}}, reply->body);
  } else {
    co_await channel_.send(error_frame(id, reply.error()));
  }
}

Task<Result<Frame>> WorkerServer::perform(std::int64_t id, Frame request) {
  const std::string op(text_of(member(request.head, "op")));
  const auto& params = member(request.head, "params");
  if (op == "run" || op == "talk") {
    auto command = from_json<Command>(params).value();
    if (op == "talk") command.input = std::bind_front(&WorkerServer::take_input, this, id);
    co_return framed(co_await subprocess_.run({}, std::move(command),
                                              std::bind_front(&WorkerServer::send_output, this, id),
                                              runs_.at(id).stop.stop()));
  }
  if (op == "socket") {
    // A socket belongs to the network that it was made in, whoever uses it.
    const auto sent =
        send_descriptor(kSideChannel, new_socket(from_json<int>(params).value()).descriptor());
    if (!sent)
      co_return fail(kSandboxFailed, "no socket could be made: {}", errno_text(sent.error()));
    co_return Frame{};
  }
  if (op == "count") co_return Frame{(co_await members_of({.has_all_descendants = true})).size()};
  if (op == "publish") {
    const auto port = from_json<std::uint16_t>(params).value();
    scope_.spawn(serve_connections(receive_descriptor(kSideChannel),
                                   std::bind_front(relay_to_loopback, port), scope_.stop()));
    co_return Frame{};
  }
  co_return co_await use_file(op, std::move(request));
}

Task<Result<Frame>> WorkerServer::use_file(std::string op, Frame request) {
  const auto params = from_json<FileParams>(member(request.head, "params")).value();
  if (op == "stat") co_return framed(co_await fs_.stat({}, params.path));
  if (op == "spill") co_return framed(co_await fs_.spill({}, params.path, std::move(request.body)));
  if (op == "write") {
    co_return framed(co_await fs_.write({}, params.path, std::move(request.body),
                                        {params.absent, params.version}));
  }
  auto slice = co_await fs_.read({}, params.path, params.offset, params.size);
  if (!slice) co_return fail(slice.error());
  co_return Frame{to_json(slice->version), std::move(slice->bytes)};
}

Task<std::string> WorkerServer::take_input(std::int64_t id, Stop stop) {
  auto& run = runs_.at(id);
  while (run.input.empty() && !run.has_all_input && !stop.requested()) co_await run.fed.wait(stop);
  co_return std::exchange(run.input, {});
}

Task<> WorkerServer::send_output(std::int64_t id, Stream stream, std::string_view bytes) {
  auto& run = runs_.at(id);
  co_await taken_.until([&] { return !is_heard_ || run.untaken < 2 * kOutputBatch; });
  ++run.untaken;
  if (is_heard_)
    co_await channel_.send(JsonObject{{"id", id}, {"stream", std::to_underlying(stream)}}, bytes);
}

}  // namespace rein
