#pragma once

#include "api/api.hpp"
#include "io/json_rpc.hpp"

namespace rein::sdk {

struct Subscribe {
  static constexpr std::string_view kMethod = "session/subscribe";
  struct Reply {
    std::int64_t subscription = 0;

    static void describe(Fields<Reply>& fields);
  };
  std::string session_id;
  std::optional<Seq> from;
  bool has_chunks = true;
  bool has_subagents = true;

  static void describe(Fields<Subscribe>& fields);
};

struct Unsubscribe : Subscribe::Reply {
  static constexpr std::string_view kMethod = "session/unsubscribe";
  using Reply = Empty;

  static void describe(Fields<Unsubscribe>& fields);
};

/// Passes the events of sessions on as notifications. Each feed is a cursor that waits for the
/// client, so a slow one falls behind and holds up no agent.
class Feeds {
 public:
  Feeds(Api& api, RpcPeer& peer) : api_(api), peer_(peer) {}

  Result<Subscribe::Reply> open(const Subscribe& params);
  void close(std::int64_t subscription);
  /// Ends when the session's events so far have been passed on.
  Task<> caught_up(std::string session_id, Stop stop);
  /// The owner must await it, after the sessions have closed.
  Task<> drain() { return tasks_.drain(); }

  /// The JSON Schema of each notification's parameters.
  static JsonObject schema();

 private:
  struct Feed {
    Subscribe params;
    std::int64_t id = 0;
    std::shared_ptr<Subscription> root;
    StopSource stop;
    bool is_passing_on = false;
    /// Those of subagents whose end has not been told.
    std::set<Subscription*> children;
    Condition changed;
  };

  Task<> follow_root(std::shared_ptr<Feed> feed);
  void adopt(Feed& feed, Subscription& parent);
  Task<> follow_child(std::shared_ptr<Feed> feed, std::string parent_id,
                      std::shared_ptr<Subscription> child);
  Task<Result<>> follow(Feed& feed, Subscription& subscription,
                        std::function<void(const Event&)> watch);
  void notify(const Feed& feed, std::string_view method, JsonObject params);

  Api& api_;
  RpcPeer& peer_;
  std::map<std::int64_t, std::shared_ptr<Feed>> feeds_;
  std::int64_t last_id_ = 0;
  TaskGroup tasks_;
};

}  // namespace rein::sdk
