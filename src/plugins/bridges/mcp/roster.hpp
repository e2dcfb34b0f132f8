#pragma once

#include <list>

#include "plugins/bridges/mcp/server_tools.hpp"
#include "seams/reloading.hpp"

namespace rein::mcp {

/// The servers of one root agent and its subagents, or of one command.
class Roster {
 public:
  struct Member {
    Member(Patron& patron, Definition definition, std::optional<Catalog> kept)
        : server(patron, std::move(definition), std::move(kept)), tools(patron.services, server) {}

    Server server;
    ServerTools tools;
  };

  Roster(Services& services, std::string folder, Agent* agent);
  Roster(Roster&&) = delete;

  /// Reads the files and the kept catalogs, the first time. It starts no server.
  Task<> load();
  /// Adds those of a front end, after a `load`. They stay for as long as the agent does.
  Task<> attach(std::vector<Written> servers);
  /// Between turns. Closes the servers whose entries have changed or gone, and takes up new ones.
  /// While a file has a new mistake, all stays as it is.
  Task<> take_up_edits(Refresh& refresh);
  /// Closes every server. The owner must await it.
  Task<> close();

  /// By their names, also those that cannot be used.
  std::vector<Server*> servers();
  /// Those that the model is told of.
  std::vector<ToolGroup*> groups();
  Result<Server*> find(std::string_view name);
  McpReport report();

  /// Before a step, or when the agent is made. From its first step on, the user is told what is
  /// wrong, and a sandbox may be started.
  void keep_fresh(bool is_step);

 private:
  struct Attached {
    static constexpr std::string_view kName = "mcp/attached";

    std::vector<Written> servers;
  };

  /// What the files have now, and then what is attached.
  Task<Found> read();
  Task<> add(std::vector<Written> servers);
  void tell(std::string text);

  Patron patron_;
  std::shared_ptr<Attached> attached_;
  /// What the servers in use were made from.
  std::vector<Written> written_;
  /// Also those that were replaced, since a command may still point to one.
  std::list<Member> members_;
  /// By their prefixes in lower case.
  std::map<std::string, Member*> named_;
  std::vector<std::string> problems_;
  /// Of the last reading, which may not have been taken up.
  std::vector<std::string> latest_problems_;
  std::vector<std::string> untold_;
  bool has_begun_loading_ = false;
  bool is_loaded_ = false;
  bool has_stepped_ = false;
  bool is_closed_ = false;
  Condition loaded_;
};

}  // namespace rein::mcp
