#include <fcntl.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "async/offload.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "plugins/stores/jsonl/log_file.hpp"
#include "session/rows.hpp"

namespace rein {
namespace {

constexpr std::size_t kReadSize = 64U << 10U;
constexpr std::size_t kPageEvents = 1024;
constexpr std::size_t kPageBytes = 4U << 20U;
constexpr std::size_t kLargestFrame = 1U << 30U;

class LogFileReader final : public LogReader {
 public:
  LogFileReader(std::string name, File file) : name_(std::move(name)), file_(std::move(file)) {}

  Result<> read_header() {
    const auto line = next_frame();
    if (!line) return fail(line.error());
    const auto json = parse_json(*line).value_or(Json());
    const auto version = integer_of(member(json, "version"));
    if (version && *version != kFormatVersion) {
      return fail("UNKNOWN_FORMAT",
                  "{} has format version {}, and this rein reads version {}. Upgrade rein.", name_,
                  *version, kFormatVersion);
    }
    auto header = from_json<SessionHeader>(json, UnknownKeys::ignore);
    if (!header) return damaged("its header cannot be read");
    header_ = std::move(*header);
    return {};
  }

  const SessionHeader& header() const override { return header_; }

  Task<Result<std::vector<Event>>> next_page() override {
    return offload([this] { return read_page(); });
  }

 private:
  std::unexpected<Error> damaged(std::string_view cause) const {
    return fail("LOG_DAMAGED", "{} is damaged at event {}: {}.", name_, next_seq_, cause);
  }

  /// The content of the next frame. Empty if the file has no whole one yet.
  Result<std::string> next_frame() {
    auto size = ZSTD_findFrameCompressedSize(unread().data(), unread().size());
    while (ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong) {
      buffer_.erase(0, std::exchange(start_, 0));
      const auto more = file_.read(std::max(kReadSize, buffer_.size()));
      if (!more)
        return fail(kStorageFailed, "{} cannot be read: {}.", name_, errno_text(more.error()));
      if (more->empty()) return "";
      buffer_ += *more;
      size = ZSTD_findFrameCompressedSize(buffer_.data(), buffer_.size());
    }
    if (ZSTD_isError(size)) return damaged(ZSTD_getErrorName(size));
    const auto length = ZSTD_getFrameContentSize(unread().data(), size);
    if (length == 0 || length > kLargestFrame) return damaged("a frame has no usable size");
    std::string lines(length, '\0');
    const auto decoded =
        ZSTD_decompressDCtx(context_.get(), lines.data(), lines.size(), unread().data(), size);
    if (ZSTD_isError(decoded)) return damaged(ZSTD_getErrorName(decoded));
    start_ += size;
    return lines;
  }

  Result<> unpack(std::string_view lines, std::vector<Event>& events) {
    const auto first = events.size();
    for (const auto line : split(lines, '\n')) {
      const auto unpacked =
          parse_json(line).and_then([&](Json row) { return unpack_row(std::move(row), events); });
      if (!unpacked) return damaged(unpacked.error().message);
    }
    for (const auto& event : std::span(events).subspan(first)) {
      if (event.seq() != next_seq_) return damaged(formatted("event {} comes next", event.seq()));
      ++next_seq_;
    }
    return {};
  }

  /// Events that precede damage are given first, and the error by the call after.
  Result<std::vector<Event>> read_page() {
    std::vector<Event> events;
    for (std::size_t bytes = 0; health_ && events.size() < kPageEvents && bytes < kPageBytes;) {
      const auto lines = next_frame();
      if (lines && lines->empty()) break;
      const auto whole = static_cast<std::ptrdiff_t>(events.size());
      health_ = lines.and_then([&](const std::string& text) { return unpack(text, events); });
      if (!health_) events.erase(events.begin() + whole, events.end());
      if (health_) bytes += lines->size();
    }
    if (!health_ && events.empty()) return fail(health_.error());
    return events;
  }

  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

  std::string name_;
  File file_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::string buffer_;
  std::size_t start_ = 0;
  SessionHeader header_;
  Seq next_seq_ = 0;
  Result<> health_;
};

}  // namespace

Result<std::unique_ptr<LogReader>> open_log_file(const std::filesystem::path& path) {
  auto file = File::open(path, O_RDONLY);
  if (!file)
    return fail(kStorageFailed, "{} cannot be opened: {}.", path.string(),
                errno_text(file.error()));
  auto reader = std::make_unique<LogFileReader>(path.string(), std::move(*file));
  if (const auto read = reader->read_header(); !read) return fail(read.error());
  return reader;
}

}  // namespace rein
