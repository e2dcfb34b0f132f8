#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstring>

#include "base/compression.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "plugins/stores/files/log_format.hpp"
#include "session/rows.hpp"

namespace rein {
namespace {

using Path = LogFormat::Path;

constexpr std::size_t kReadSize = 64U << 10U;
constexpr std::size_t kChecksumSize = 4;

/// A frame ends in its checksum.
std::int64_t mark_of(std::string_view frame) {
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, frame.substr(frame.size() - kChecksumSize).begin(), kChecksumSize);
  return checksum;
}

SystemResult<> seek(const File& file, std::int64_t offset) {
  return checked(::lseek(file.descriptor(), offset, SEEK_SET));
}

class FrameSink final : public LogSink {
 public:
  FrameSink(File file, LogPosition end, bool syncs)
      : file_(std::move(file)), end_(end), syncs_(syncs) {}

  Result<LogPosition> add_frame(std::string_view lines, Seq events) {
    const auto frame = compressed(lines);
    const auto written =
        file_.write(frame).and_then([&] { return syncs_ ? file_.sync() : SystemResult<>(); });
    if (written) return end_ = {end_.seq + events, end_.offset + std::ssize(frame), mark_of(frame)};
    // If even this fails, readers stop before the torn frame.
    std::ignore = ::ftruncate(file_.descriptor(), end_.offset);
    return storage_error(written.error());
  }

  Result<LogPosition> append(std::span<const Event> events) override {
    std::string lines;
    for (auto rest = events; !rest.empty();)
      lines.append(json_text(take_row(rest))).push_back('\n');
    return events.empty() ? end_ : add_frame(lines, std::ssize(events));
  }

  Result<> gather() override { return {}; }

 private:
  File file_;
  LogPosition end_;
  bool syncs_;
};

class FrameSource final : public LogSource {
 public:
  explicit FrameSource(File file) : file_(std::move(file)) {}

  Result<Json> header_row() override {
    const auto line = next_lines();
    if (!line && line.error().code != kLogDamaged) return fail(line.error());
    return parse_json(line.value_or("")).value_or(Json());
  }

  Result<std::size_t> read(std::vector<Event>& events) override {
    const auto lines = next_lines();
    if (!lines) return fail(lines.error());
    for (const auto line : split(*lines, '\n')) {
      const auto unpacked =
          parse_json(line).and_then([&](Json row) { return unpack_row(std::move(row), events); });
      if (!unpacked) return fail(kLogDamaged, "{}", unpacked.error().message);
    }
    return lines->size();
  }

  LogPosition position() const override { return end_; }
  std::int64_t torn_bytes() const override { return torn_bytes_; }

  bool skip_to(const LogPosition& position) override {
    const auto checksum = seek(file_, position.offset - std::int64_t{kChecksumSize}).and_then([&] {
      return file_.read(kChecksumSize);
    });
    const bool fits =
        checksum && checksum->size() == kChecksumSize && mark_of(*checksum) == position.mark;
    if (fits) end_ = position;
    drop_buffer();
    return fits;
  }

 private:
  struct Frame {
    std::size_t size;
    std::string lines;
  };

  /// Empty at the end. Only the last write can be torn, so what cannot be read is damage if a sound
  /// frame follows it, and a torn tail if none does.
  Result<std::string> next_lines() {
    has_ended_ = false;
    if (start_ > kReadSize) buffer_.erase(0, std::exchange(start_, 0));
    auto frame = frame_at(start_);
    if (frame) {
      start_ += frame->size;
      end_.offset += static_cast<std::int64_t>(frame->size);
      end_.mark = mark_of(std::string_view(buffer_).substr(0, start_));
      return std::move(frame->lines);
    }
    const bool is_damage = has_later_frame();
    if (failure_ != 0) return storage_error(failure_);
    if (is_damage) return fail(kLogDamaged, "{}", frame.error().message);
    torn_bytes_ = static_cast<std::int64_t>(buffer_.size() - start_);
    drop_buffer();  // A writer may cut that tail off.
    return "";
  }

  Result<Frame> frame_at(std::size_t at) {
    const auto measure = [&] {
      return ZSTD_findFrameCompressedSize(buffer_.data() + at, buffer_.size() - at);
    };
    auto size = measure();
    while (ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong && read_more()) size = measure();
    if (ZSTD_isError(size)) return fail(kLogDamaged, "a frame cannot be read");
    auto lines = decompressor_.read(std::string_view(buffer_).substr(at, size));
    if (!lines) return fail(lines.error());
    if (lines->empty()) return fail(kLogDamaged, "a frame is empty");
    return Frame{size, std::move(*lines)};
  }

  bool has_later_frame() {
    for (auto from = start_ + 1;;) {
      const auto at = buffer_.find(kZstdMagic, from);
      if (at == std::string::npos && !read_more()) return false;
      if (at == std::string::npos) continue;
      if (frame_at(at)) return true;
      from = at + 1;
    }
  }

  /// It reads nothing once it has met the end, where a live writer's frames could complete a tail
  /// that was just found wanting.
  bool read_more() {
    if (has_ended_) return false;
    const auto more = file_.read(std::max(kReadSize, buffer_.size() - start_));
    if (more) buffer_ += *more;
    if (!more) failure_ = more.error();
    has_ended_ = !more || more->empty();
    return !has_ended_;
  }

  void drop_buffer() {
    buffer_.clear();
    start_ = 0;
    std::ignore = seek(file_, end_.offset);
  }

  File file_;
  Decompressor decompressor_;
  std::string buffer_;
  /// Where `end_` is in the buffer.
  std::size_t start_ = 0;
  LogPosition end_;
  bool has_ended_ = false;
  int failure_ = 0;
  std::int64_t torn_bytes_ = 0;
};

Result<std::unique_ptr<LogSink>> create(const Path& path, const SessionHeader& header) {
  auto file = File::open(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (!file) return storage_error(file.error());
  auto sink = std::make_unique<FrameSink>(std::move(*file), LogPosition{}, false);
  const auto written = sink->add_frame(json_text(header.row()) + '\n', 0);
  if (!written) return fail(written.error());
  return sink;
}

Result<std::unique_ptr<LogSink>> reopen(const Path& path, LogPosition end, const Path& aside) {
  auto file = File::open(path, O_RDWR | O_APPEND);
  const auto cut = file.and_then([&](const File&) { return seek(*file, end.offset); })
                       .and_then([&] { return file->read(std::string().max_size()); })
                       .and_then([&](const std::string& tail) {
                         if (tail.empty()) return SystemResult<>();
                         return write_private_file(aside, tail).and_then([&] {
                           return checked(::ftruncate(file->descriptor(), end.offset));
                         });
                       });
  if (!cut) return storage_error(cut.error());
  return std::make_unique<FrameSink>(std::move(*file), end, true);
}

Result<std::unique_ptr<LogSource>> open(const Path& path) {
  auto file = File::open(path, O_RDONLY);
  if (!file) return storage_error(file.error());
  return std::make_unique<FrameSource>(std::move(*file));
}

}  // namespace

const LogFormat& jsonl_format() {
  static constexpr LogFormat kFormat{"jsonl", "session.jsonl.zst", false, &create, &reopen, &open};
  return kFormat;
}

}  // namespace rein
