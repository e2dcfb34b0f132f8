#include "plugins/providers/sandbox/worker/client.hpp"

#include <cerrno>

#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/descriptor_passing.hpp"
#include "io/runtime_files.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStartLimit = 30s;
constexpr Duration kCloseLimit = 5s;

struct Pair {
  File ours;
  File theirs;
};

Pair socket_pair(int type) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
  return {File(ends[0]), File(ends[1])};
}

Result<Frame> unwrapped(Frame reply) {
  const auto& error = member(reply.head, "error");
  if (!error.is_null())
    return fail(text_of(member(error, "code")), "{}", text_of(member(error, "message")));
  return Frame{member(reply.head, "result"), std::move(reply.body)};
}

}  // namespace

Task<Result<std::shared_ptr<Worker>>> Worker::start(WorkerLaunch launch, Stop stop) {
  auto channel = socket_pair(SOCK_STREAM);
  auto side = socket_pair(SOCK_SEQPACKET);
  // It goes when its channel closes, however we end, and cleans up first.
  SpawnOptions options{
      .program = own_executable(),
      .argv = {"rein", kLaunchCommand, boost::json::serialize(to_json(launch.spec))},
      .environment = assignments_of(launch.environment),
      .cwd = "/",
      .merge_output = true,
      .descriptors = {channel.theirs.descriptor(), side.theirs.descriptor()},
      .dies_with_us = false};
  options.descriptors.append_range(launch.descriptors);
  auto process = ChildProcess::spawn(options);
  if (!process)
    co_return fail(kSandboxFailed, "the worker could not be run: {}", errno_text(process.error()));
  channel.theirs = {};
  side.theirs = {};

  auto worker = std::make_shared<Worker>(Key{}, std::move(*process), std::move(channel.ours),
                                         std::move(side.ours));
  auto greeting = co_await worker->channel_.receive(Deadline(kStartLimit, stop).stop());
  if (stop.requested()) co_return fail(kAborted, "The session is closing.");
  if (!greeting) co_return fail(kSandboxFailed, "{}", co_await worker->last_words());
  if (const auto started = unwrapped(std::move(*greeting)); !started)
    co_return fail(started.error());

  while (auto kept = receive_descriptor(worker->side_.descriptor()))
    worker->namespaces_.push_back(std::move(kept));
  worker->on_notice_ = std::move(launch.on_notice);
  worker->keeps_services_ = launch.spec.keeps_services;
  worker->listener_.spawn(worker->listen());
  co_return worker;
}

/// Only to be shown: that the start failed is known from the channel.
Task<std::string> Worker::last_words() {
  const Deadline deadline(1s, {});
  const auto output = co_await process_->read(deadline.stop());
  co_return output ? abridged(trimmed(output->bytes), 500) : "the worker ended before it was ready";
}

Task<> Worker::listen() {
  while (auto frame = co_await channel_.receive(listening_.stop())) {
    const auto inbox = inboxes_.find(integer_of(member(frame->head, "id")).value_or(0));
    if (inbox != inboxes_.end())
      inbox->second.push_back(std::move(*frame));
    else if (const auto notice = text_of(member(frame->head, "notice")); !notice.empty())
      on_notice_(std::string(notice));
    arrived_.notify();
  }
  is_alive_ = false;
  arrived_.notify();
}

Task<Result<Frame>> Worker::exchange(const char* op, Json params, std::string body, OutputSink sink,
                                     Stop stop, InputSource input) {
  const auto id = ++last_id_;
  auto& inbox = inboxes_[id];
  if (is_alive_)
    co_await channel_.send(JsonObject{{"id", id}, {"op", op}, {"params", std::move(params)}}, body);
  StopSource ended;
  TaskGroup feeding;
  if (input) feeding.spawn(send_input(id, std::move(input), ended.stop()));
  Result<Frame> reply =
      fail("SANDBOX_LOST",
           "The sandbox ended during this call, so its outcome is unknown. What ran in the "
           "background has ended too. The next call gets a new sandbox.");
  for (int taken = 0;;) {
    co_await arrived_.until([&] { return !inbox.empty() || !is_alive_; }, stop);
    if (stop.requested()) {
      if (keeps_services_ && stop.cause().kind == StopCause::kDisposed) break;
      stop = {};
      co_await channel_.send(JsonObject{{"id", id}, {"op", "stop"}});
      continue;
    }
    if (inbox.empty()) break;
    auto frame = std::move(inbox.front());
    inbox.pop_front();
    const auto stream = integer_of(member(frame.head, "stream"));
    if (!stream || !sink) {
      reply = unwrapped(std::move(frame));
      break;
    }
    co_await sink(*stream == 0 ? Stream::out : Stream::err, frame.body);
    if (++taken % kOutputBatch == 0)
      co_await channel_.send(JsonObject{{"id", id}, {"op", "taken"}});
  }
  ended.request({.kind = StopCause::kDisposed});
  co_await feeding.drain();
  inboxes_.erase(id);
  co_return reply;
}

Task<> Worker::send_input(std::int64_t id, InputSource input, Stop stop) {
  for (bool is_open = true; is_open;) {
    const auto bytes = co_await input(stop);
    is_open = !stop.requested() &&
              co_await channel_.send(JsonObject{{"id", id}, {"op", "input"}}, bytes) &&
              !bytes.empty();
  }
}

Task<Result<Frame>> Worker::call(const char* op, Json params, std::string body) {
  return exchange(op, std::move(params), std::move(body), nullptr, {});
}

Task<Result<Exit>> Worker::run(Command command, OutputSink sink, Stop stop) {
  const auto reply = co_await exchange(command.input ? "talk" : "run", to_json(command), {},
                                       std::move(sink), std::move(stop), command.input);
  co_return reply.transform([](const Frame& frame) { return from_json<Exit>(frame.head).value(); });
}

Task<bool> Worker::has_processes() {
  const auto reply = co_await call("count", nullptr);
  co_return reply && reply->head != 0;
}

Task<Result<File>> Worker::open_socket(int family) {
  co_return (co_await call("socket", family)).transform([this](const Frame&) {
    return receive_descriptor(side_.descriptor());
  });
}

Task<Result<>> Worker::publish(const File& listener, std::uint16_t port) {
  std::ignore = send_descriptor(side_.descriptor(), listener.descriptor());
  co_return (co_await call("publish", port)).transform([](const Frame&) {});
}

Task<> Worker::close() {
  if (is_alive_) co_await channel_.send(JsonObject{{"op", "close"}});
  const Deadline deadline(kCloseLimit, {});
  while (co_await process_->read(deadline.stop())) {
  }
  listening_.request({.kind = StopCause::kDisposed});
  co_await listener_.drain();
}

Task<> Worker::abandon() {
  process_->release();
  listening_.request({.kind = StopCause::kDisposed});
  co_await listener_.drain();
}

}  // namespace rein
