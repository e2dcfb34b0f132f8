// The methods for stored sessions, which need not be open.
#pragma once

#include "api/method_table.hpp"
#include "kernel/scope.hpp"
#include "seams/session_index.hpp"

namespace rein {

struct ListedSession {
  std::string session_id;
  std::string title;
  std::string cwd;
  std::int64_t updated_at = 0;
  std::int64_t turns = 0;
  std::string status;
  std::string parent;
  std::string owner;
  /// Of a search.
  std::string excerpt;

  static void describe(Fields<ListedSession>& fields);
};

struct SessionList {
  std::vector<ListedSession> sessions;
  std::size_t total = 0;

  static void describe(Fields<SessionList>& fields);
};

struct ListSessions {
  static constexpr std::string_view kMethod = "sessions/list";
  using Reply = SessionList;
  std::string cwd;
  std::string words;
  std::size_t offset = 0;
  std::size_t limit = 100;

  static void describe(Fields<ListSessions>& fields);
};

struct DeleteSession {
  static constexpr std::string_view kMethod = "sessions/delete";
  using Reply = Empty;
  std::string session_id;

  static void describe(Fields<DeleteSession>& fields);
};

struct EventPage {
  std::vector<Json> events;
  Seq next_seq = 0;

  static void describe(Fields<EventPage>& fields);
};

struct ReadEvents {
  static constexpr std::string_view kMethod = "sessions/events";
  using Reply = EventPage;
  std::string session_id;
  Seq from = 0;
  std::size_t limit = 10'000;
  bool has_chunks = true;

  static void describe(Fields<ReadEvents>& fields);
};

void add_store_methods(MethodTable& table, const Scope& scope, SessionStore& store);

}  // namespace rein
