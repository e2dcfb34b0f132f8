#pragma once

#include <functional>
#include <set>
#include <string>

#include "async/task.hpp"
#include "io/socket.hpp"

namespace rein {

/// The parent's side of calls.hpp.
class GitBroker {
 public:
  /// `on_refusal` is told what git was not allowed to change.
  explicit GitBroker(std::function<void(std::string)> on_refusal)
      : on_refusal_(std::move(on_refusal)) {}

  void set_repositories(std::set<std::string> repositories) {
    repositories_ = std::move(repositories);
  }

  /// Serves one shim, until the last process under its filter has ended.
  Task<> serve(Socket& shim, Stop stop);

 private:
  std::function<void(std::string)> on_refusal_;
  std::set<std::string> repositories_;
};

}  // namespace rein
