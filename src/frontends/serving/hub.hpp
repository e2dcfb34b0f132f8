#pragma once

#include "api/api.hpp"
#include "frontends/command.hpp"

namespace rein {

/// The API for a front end whose sessions differ in folder and settings. Each pair of those gets a
/// tree of its own, for as long as it is in use, and a call goes to the tree of the session that it
/// names. "session/create" and "session/resume" take "options", and need no "cwd".
class Hub final : public Api {
 public:
  /// Mounts the tree of the command's own folder. The owner must await `close`.
  static Task<Result<std::unique_ptr<Hub>>> open(const Invoked& invoked);
  explicit Hub(const Invoked& invoked) : invoked_(invoked) {}

  using Api::call;
  Task<Result<Json>> call(std::string method, Json params, Stop stop) override;
  JsonObject schema() const override;
  /// It keeps its tree mounted, and those of its subagents may be used for as long.
  Result<std::shared_ptr<Subscription>> subscribe(std::string_view session_id, Seq from) override;
  Result<> add_tool(std::string_view session_id, const ForeignTool& tool) override;

  bool is_open(std::string_view session_id) const { return sessions_.contains(session_id); }
  Scope& own_scope() const { return own_->tree->scope(); }

  /// Closes each session, and opens no more.
  Task<> close_sessions();
  /// The same, and then the trees. No subscription may be left.
  Task<> close();

 private:
  struct Place {
    std::unique_ptr<Mounted> tree;
    Api* api = nullptr;
    std::optional<Result<>> mounted;
    Condition settled;
  };

  Task<Result<std::shared_ptr<Place>>> place_for(std::string folder, SessionFlags flags);
  Task<Result<Json>> open_session(std::string method, JsonObject params, Stop stop);
  Task<Result<Json>> open_in(std::string method, JsonObject params, SessionFlags flags, Stop stop);
  Task<Result<std::string>> folder_for(std::string method, const JsonObject& params);
  Task<> close_session(std::string id);
  std::shared_ptr<Place> place_of(std::string_view session_id) const;

  const Invoked& invoked_;
  TaskGroup unmounting_;
  /// By folder and flags.
  std::map<std::string, std::weak_ptr<Place>> places_;
  std::shared_ptr<Place> own_;
  std::map<std::string, std::shared_ptr<Place>, std::less<>> sessions_;
  /// Ids that clients have chosen, for sessions that are being made.
  std::set<std::string> chosen_;
  std::size_t opening_ = 0;
  Condition opened_;
  bool is_closing_ = false;
};

}  // namespace rein
