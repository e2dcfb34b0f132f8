#pragma once

#include <functional>
#include <optional>

#include "kernel/scope.hpp"
#include "plugins/bridges/otel/variables.hpp"

namespace rein::otel {

/// What waits to be sent.
class Backlog {
 public:
  virtual ~Backlog() = default;

  virtual bool is_empty() const = 0;
  /// Whether there is enough not to wait for more.
  virtual bool has_full_batch() const = 0;
  /// Takes out a batch. What it returns makes the export request, on another thread.
  virtual std::move_only_function<JsonObject()> take() = 0;
};

/// Sends one signal's backlog, a request at a time, in a task of `scope`. While there is nothing to
/// send it has no task and no timer. Once the scope stops, it goes on for `exit_wait` at most.
class Channel {
 public:
  Channel(Scope& scope, Http& http, Destination to, Backlog& backlog, Duration exit_wait);

  /// Call it after adding to the backlog.
  void wake();

 private:
  struct Refusal {
    /// A sentence, without the address, which may hold a secret.
    std::string cause;
    bool may_pass = false;
    Duration retry_after{};
  };

  Task<> send_backlog();
  Task<std::optional<Refusal>> deliver(std::move_only_function<JsonObject()> make_request);
  Task<std::optional<Refusal>> post(std::string body);

  Scope& scope_;
  Http& http_;
  Destination to_;
  Backlog& backlog_;
  Condition added_;
  bool is_sending_ = false;
  bool is_failing_ = false;
  StopSource out_of_time_;
  std::optional<Timer> exit_timer_;
  StopCallback on_exit_;
};

}  // namespace rein::otel
