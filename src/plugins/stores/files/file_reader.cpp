#include "plugins/stores/files/file_reader.hpp"

#include "async/offload.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::size_t kPageEvents = 1024;
constexpr std::size_t kPageBytes = 1U << 20U;

std::unexpected<Error> unreadable(const SessionFiles& files, const Error& error) {
  if (error.code != kStorageFailed) return fail(error);
  return fail(kStorageFailed, "{} cannot be read: {}.", files.log().string(), error.message);
}

}  // namespace

Result<std::unique_ptr<FileReader>> FileReader::open(const SessionFiles& files) {
  auto source = files.format->open(files.log());
  const auto row = source.and_then([](const auto& each) { return each->header_row(); });
  if (!row) return unreadable(files, row.error());
  auto header = SessionHeader::of_row(*row, files.log().native());
  if (!header) return fail(header.error());
  header->id = files.id();  // So a folder that was copied under a new name is a session of its own.
  return std::make_unique<FileReader>(std::move(*source), std::move(*header), files);
}

std::unexpected<Error> FileReader::explained(const Error& error) const {
  if (!files_) return fail(error);
  return error.code == kLogDamaged ? damaged_log(header_.id, next_seq_, error.message)
                                   : unreadable(*files_, error);
}

Result<std::vector<Event>> FileReader::read_page() {
  std::vector<Event> events;
  for (std::size_t bytes = 0; health_ && events.size() < kPageEvents && bytes < kPageBytes;) {
    auto checked = events.size();
    auto size = source_->read(events);
    for (; checked < events.size() && events[checked].seq() == next_seq_; ++checked) ++next_seq_;
    if (checked < events.size()) {
      size = fail(kLogDamaged, "event {} comes next", events[checked].seq());
      events.erase(events.begin() + static_cast<std::ptrdiff_t>(checked), events.end());
    }
    if (!size) health_ = explained(size.error());
    if (size.value_or(0) == 0) break;
    bytes += *size;
  }
  if (!health_ && events.empty()) return fail(health_.error());
  return events;
}

Task<Result<std::vector<Event>>> FileReader::next_page() {
  return offload([this] { return read_page(); });
}

LogPosition FileReader::position() const {
  auto position = source_->position();
  position.seq = next_seq_;
  return position;
}

bool FileReader::skip_now(const LogPosition& position) {
  const bool fits = position.seq > 0 && source_->skip_to(position);
  if (fits) next_seq_ = position.seq;
  return fits;
}

Task<bool> FileReader::skip_to(LogPosition position) {
  co_return (co_await offload([&] { return Result<bool>(skip_now(position)); })).value_or(false);
}

Task<std::optional<SessionState>> FileReader::skip_to_checkpoint() {
  std::optional<SessionState> state;
  std::ignore = co_await offload([&] {
    auto kept = files_ ? files_->read_checkpoint(header_) : std::nullopt;
    if (kept && skip_now(kept->first)) state = std::move(kept->second);
    return Result<>();
  });
  co_return state;
}

}  // namespace rein
