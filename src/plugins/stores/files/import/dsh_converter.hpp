#pragma once

#include <map>
#include <string>
#include <vector>

#include "session/state.hpp"

namespace rein {

/// Turns the events of DeepSeek Harness's format version 0 into a log that rein can go on with.
///
/// No event is dropped. One that means nothing here, or that would make a history which a provider
/// refuses, is kept as an ignorable event whose type begins with "dsh/".
class DshConverter {
 public:
  static Result<SessionHeader> header_of(const Json& row);
  explicit DshConverter(const SessionHeader& header) : id_(header.id), state_(header) {}

  /// Adds what becomes of the next event to `events`.
  void convert(const Event& source, std::vector<Event>& events);
  /// What was changed so far that the model will notice, as sentences.
  std::vector<std::string> notes() const;

 private:
  bool accept(Event event, std::vector<Event>& events);
  void close_before(const std::string& type, const Event& source, std::vector<Event>& events);
  void upgrade(const std::string& type, JsonObject& data, Seq seq) const;
  void upgrade_message(Json& message, const char* role, Seq seq) const;
  void replace_unsupported(Json& blocks);
  void renumber(const std::string& type, JsonObject& data) const;
  void place(const Placement& placement, JsonObject& envelope) const;
  Seq shifted(Seq source) const;

  std::string id_;
  SessionState state_;
  /// From each of these events of the source on, how many were inserted before it.
  std::map<Seq, Seq> shifts_{{0, 0}};
  std::size_t hidden_messages_ = 0;
  std::size_t replaced_blocks_ = 0;
};

}  // namespace rein
