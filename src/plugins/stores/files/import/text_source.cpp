#include "plugins/stores/files/import/text_source.hpp"

#include "base/text.hpp"
#include "session/rows.hpp"

namespace rein {

Result<Json> TextSource::header_row() {
  const auto line = lines_.next();
  if (!line) return fail(line.error());
  if (line->value_or("").contains('\0')) return fail(kBadConfig, "it is not UTF-8 text");
  auto row = parse_json(line->value_or("")).value_or(Json());
  if (member(row, "type") != "session")
    return fail(kBadConfig, "its first line is not the header of a session, alone on that line");
  if (member(row, "version") != 0) return row;
  return DshConverter::header_of(row).transform([&](SessionHeader header) {
    auto converted = header.row();
    header.seed_length = std::numeric_limits<Seq>::max();
    dsh_.emplace(header);
    return converted;
  });
}

Result<> TextSource::take_line(std::string_view line, std::vector<Event>& events) {
  std::vector<Event> read;
  const auto unpacked =
      parse_json(line).and_then([&](Json row) { return unpack_row(std::move(row), read); });
  if (!unpacked) return unpacked;
  if (read.front().seq() != next_seq_)
    return fail(kLogDamaged, "event {} stands where {} should", read.front().seq(), next_seq_);
  next_seq_ += std::ssize(read);
  for (auto& event : read) dsh_ ? dsh_->convert(event, events) : events.push_back(std::move(event));
  return {};
}

bool TextSource::has_later_turn_end() {
  for (auto line = lines_.next(); line && *line; line = lines_.next()) {
    if (line->value().contains(R"("turn/end")")) return true;
  }
  return false;
}

Result<std::size_t> TextSource::read(std::vector<Event>& events) {
  if (cut_at_line_) return 0;
  const auto line = lines_.next();
  if (!line)
    return fail(line.error().code, "after line {}, {}", lines_.number(), line.error().message);
  if (!*line) return 0;
  const auto size = line->value().size();
  const auto number = lines_.number();
  const auto taken = take_line(line->value(), events);
  if (taken) return size;
  // A crash spoils only the turn that was running.
  if (has_later_turn_end())
    return fail(kLogDamaged, "at line {}, {}", number, taken.error().message);
  cut_at_line_ = number;
  return 0;
}

std::vector<std::string> TextSource::notes() const {
  auto notes = dsh_ ? dsh_->notes() : std::vector<std::string>();
  if (cut_at_line_ || lines_.is_torn()) {
    notes.push_back(formatted("Its torn tail, from line {} on, was left out.",
                              cut_at_line_.value_or(lines_.number() + 1)));
  }
  return notes;
}

}  // namespace rein
