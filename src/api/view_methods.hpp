// The methods with which a front end that stays open shows a session, and lets the user compose.
#pragma once

#include "seams/agents.hpp"
#include "session/todo_events.hpp"

namespace rein {

/// A prompt that has not reached the model.
struct QueuedPrompt {
  std::string message_id;
  std::string text;
  Delivery delivery = Delivery::followup;

  static void describe(Fields<QueuedPrompt>& fields);
};

struct SessionStatus {
  CallConfig model;
  /// A mode of the sandbox.
  std::string sandbox;
  bool is_planning = false;
  std::int64_t context_tokens = 0;
  std::optional<std::int64_t> context_window;
  /// Of all its runs and subagents.
  Usage usage;
  std::vector<QueuedPrompt> queued;
  std::vector<Todo> todos;
  std::string cwd;
  std::string title;
  bool is_running = false;
  Seq next_seq = 0;

  static void describe(Fields<SessionStatus>& fields);
};

struct GetStatus {
  static constexpr std::string_view kMethod = "session/status";
  using Reply = SessionStatus;
  std::string session_id;

  static void describe(Fields<GetStatus>& fields);
};

/// Fails if the prompt is no longer queued.
struct AmendPrompt {
  static constexpr std::string_view kMethod = "session/amend";
  using Reply = Empty;
  std::string session_id;
  std::string message_id;
  /// Empty to take it out of the queue.
  std::string text;

  static void describe(Fields<AmendPrompt>& fields);
};

struct MessagePage {
  std::vector<MessagePtr> messages;
  /// How many come before them, and the `before` that gives those.
  std::size_t earlier = 0;
  Seq start = 0;

  static void describe(Fields<MessagePage>& fields);
};

/// The last messages in the model's view. A call is not parted from its result.
struct GetMessages {
  static constexpr std::string_view kMethod = "session/messages";
  using Reply = MessagePage;
  std::string session_id;
  /// Only those that entered the history before this event.
  Seq before = 0;
  std::size_t count = 0;

  static void describe(Fields<GetMessages>& fields);
};

/// The files of the working folder that the agent can see and git does not ignore.
struct ListFiles {
  static constexpr std::string_view kMethod = "files/list";
  using Reply = std::vector<std::string>;
  std::string session_id;

  static void describe(Fields<ListFiles>& fields);
};

Task<Result<SessionStatus>> status_of(Agent& agent, GetStatus params, Stop stop);
Task<Result<Empty>> amend_prompt(Agent& agent, AmendPrompt params, Stop stop);
Task<Result<MessagePage>> messages_of(Agent& agent, GetMessages params, Stop stop);
Task<Result<std::vector<std::string>>> files_of(Agent& agent, ListFiles params, Stop stop);

}  // namespace rein
