#pragma once

#include "plugins/bridges/mcp/catalog.hpp"
#include "plugins/bridges/mcp/wire/endpoint.hpp"
#include "seams/mcp.hpp"

namespace rein::mcp {

/// On whose behalf servers run.
struct Patron {
  Services& services;
  std::string folder;
  /// The root agent. Null for a command, which has no sandbox and asks no questions.
  Agent* agent = nullptr;
  /// Tells the user.
  std::function<void(std::string)> tell;
};

/// One server over time: what it is known to offer, and a connection whenever one is needed.
class Server {
 public:
  Server(Patron& patron, Definition definition, std::optional<Catalog> kept);
  Server(Server&&) = delete;

  const Definition& definition() const { return definition_; }
  /// Null until it has been listed once. A new list takes its place.
  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }
  /// Whether the catalog is what the running server last said.
  bool is_current() const { return is_connected() && !is_working_ && !has_changed_; }
  bool has_failed() const { return failure_.has_value(); }
  /// Whether a new catalog is needed or on its way.
  bool is_awaited() const { return is_working_ || has_changed_ || (!catalog_ && !failure_); }
  bool needs_sandbox() const;
  McpServerState state() const;

  /// Lists in the background, after `delay`, if the catalog is missing, changed or old.
  void keep_fresh(Duration delay);
  /// Connects and lists, unless that is done. Each error here names the server and the remedy.
  Task<Result<>> ready(Stop stop);
  /// Ends the connection and forgets any failure.
  Task<Result<>> restart(Stop stop);
  /// One that `is_repeatable` is made again if the connection breaks under it.
  Task<Result<Json>> request(Request request, bool is_repeatable,
                             std::function<void(std::string_view)> on_progress, Stop stop);
  Task<Result<JsonArray>> list(std::string method, std::string key, Stop stop);
  /// What it asks of a client with no token.
  Task<Challenge> challenge(Stop stop);

  /// The owner must await it.
  Task<> close();

 private:
  bool is_connected() const;
  /// A program keeps the rights that it was started with, so a change of this needs a new one.
  bool is_held_to_reading() const;
  Client client(Endpoint* endpoint);
  std::unique_ptr<Transport> dial(Endpoint* endpoint, RpcOptions handlers);
  Task<Result<Exit>> run_program(Command command, OutputSink sink, Stop stop);
  void start_work(Duration delay);
  Task<> work(Duration delay);
  Task<Result<>> connect_and_list(Stop stop);
  Task<> disconnect();
  std::unexpected<Error> explained(const Error& error) const;

  Patron& patron_;
  Definition definition_;
  std::optional<Tokens> tokens_;
  std::optional<Endpoint> endpoint_;
  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<Connection> connection_;

  bool is_working_ = false;
  bool has_changed_ = false;
  bool needs_restart_ = false;
  bool was_held_to_reading_ = false;
  /// Of the last try to connect and list, and how many have failed in a row.
  std::optional<Error> failure_;
  int failures_ = 0;
  std::int64_t next_try_ = 0;
  /// How many are waiting in `ready`.
  std::size_t waiting_ = 0;
  Condition changed_;
  StopSource closing_;
  TaskGroup tasks_;
};

}  // namespace rein::mcp
