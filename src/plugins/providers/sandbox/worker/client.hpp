#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "async/task_group.hpp"
#include "io/child_process.hpp"
#include "io/frame_channel.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"
#include "seams/subprocess.hpp"

namespace rein {

struct WorkerLaunch {
  WorkerSpec spec;
  Environment environment;
  /// For `kSessionLock` and those after it.
  std::vector<int> descriptors;
  /// Is told which cap was passed.
  std::function<void(std::string)> on_notice;
};

/// The parent's end of protocol.hpp. The owner must await `close`.
class Worker {
  struct Key {};

 public:
  /// The error is the worker's own report of what it could not set up, or the fact that it went
  /// without one.
  static Task<Result<std::shared_ptr<Worker>>> start(WorkerLaunch launch, Stop stop);
  Worker(Key /*key*/, std::unique_ptr<ChildProcess> process, File channel, File side)
      : process_(std::move(process)), channel_(std::move(channel)), side_(std::move(side)) {}

  bool is_alive() const { return is_alive_; }
  pid_t pid() const { return process_->pid(); }
  /// The namespaces that its launcher made, if it did.
  std::vector<File> take_namespaces() { return std::move(namespaces_); }

  Task<Result<Frame>> call(const char* op, Json params, std::string body = {});
  Task<Result<Exit>> run(Command command, OutputSink sink, Stop stop);
  Task<bool> has_processes();
  /// A new socket in the worker's network.
  Task<Result<File>> open_socket(int family);
  /// Has the worker pass the listener's connections to that port in its network.
  Task<Result<>> publish(const File& listener, std::uint16_t port);

  /// Ends the worker and all that it started.
  Task<> close();
  /// Lets go of a worker that was started to keep its services.
  Task<> abandon();

 private:
  using Inbox = std::deque<Frame>;

  Task<> listen();
  Task<Result<Frame>> exchange(const char* op, Json params, std::string body, OutputSink sink,
                               Stop stop, InputSource input = {});
  Task<> send_input(std::int64_t id, InputSource input, Stop stop);
  Task<std::string> last_words();

  std::unique_ptr<ChildProcess> process_;
  FrameChannel channel_;
  File side_;
  std::vector<File> namespaces_;
  std::function<void(std::string)> on_notice_;
  bool keeps_services_ = false;

  bool is_alive_ = true;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Inbox> inboxes_;
  Condition arrived_;
  StopSource listening_;
  TaskGroup listener_;
};

}  // namespace rein
