#pragma once

#include <functional>

#include "api/view_methods.hpp"
#include "session/event.hpp"

namespace rein::acp {

inline constexpr std::size_t kLongestTitle = 200;

/// What the client has said that it can take.
struct Abilities {
  bool has_notices = false;
  bool has_compaction = false;
  bool has_forms = false;
};

JsonObject text_block(std::string_view text);
/// The content of a tool call that shows `text` as it is, whatever Markdown it holds.
JsonObject verbatim_content(std::string_view text, std::string_view language = "");

/// From the events of one session to the updates of `session/update`.
class Updates {
 public:
  using Send = std::function<void(std::string_view kind, JsonObject update)>;

  /// Events before `status.next_seq` are history, which is told in whole messages.
  Updates(Abilities abilities, const SessionStatus& status, Send send);

  void apply(const Event& event);
  /// What a running command has written.
  void add_output(std::string_view bytes);
  /// Sends what `add_output` has gathered.
  void flush_output();
  /// Words of rein's own, in the agent's place.
  void say(std::string_view text) const;
  void warn(std::string_view text) const;

  bool is_history(const Event& event) const { return event.seq() < live_from_; }
  /// As in a `tool_call`: the newest that has not ended, or null.
  const JsonObject* open_call() const { return calls_.empty() ? nullptr : &calls_.back(); }

 private:
  void apply_chunk(const Chunk& chunk, StepId step) const;
  void apply_reply(const AssistantMessage& reply, bool is_history) const;
  void apply_to_run(const Event& event);
  void begin_call(const std::string& id, const std::string& name, std::string_view arguments);
  void end_call(const std::string& id, std::string_view text, bool has_failed, const Json& meta);
  void send_text(std::string_view kind, std::string_view text, std::string_view message_id) const;

  Abilities abilities_;
  std::string cwd_;
  Seq live_from_;
  Send send_;
  std::vector<JsonObject> calls_;
  std::string output_;
  bool has_new_output_ = false;
  std::optional<std::int64_t> window_;
  Usage usage_;
  /// How many replies have been begun, so that one which is tried again is a message of its own.
  std::int64_t attempt_ = 0;
};

}  // namespace rein::acp
