#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <stdexcept>

#include "async/offload.hpp"
#include "base/paths.hpp"
#include "plugins/stores/jsonl/log_file.hpp"
#include "session/rows.hpp"

namespace rein {
namespace {

using std::filesystem::path;

std::string frame_of(std::string_view lines) {
  // Made for each frame. Kept for each session it would outweigh the session, and a thread_local
  // one would wait for the loader's lock, which libcurl holds at the start.
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     &ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(lines.size()), '\0');
  const auto size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), lines.data(), lines.size());
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string lines_of(std::span<const Event> events) {
  std::string lines;
  while (!events.empty()) lines.append(json_text(take_row(events))).push_back('\n');
  return lines;
}

SystemResult<> sync_folder(const path& folder) {
  return File::open(folder, O_RDONLY | O_DIRECTORY).and_then([](const File& file) {
    // Some file systems cannot sync a folder, and say so with EINVAL.
    return ::fsync(file.descriptor()) == 0 || errno == EINVAL ? SystemResult<>()
                                                              : std::unexpected(errno);
  });
}

class LogFileWriter final : public LogWriter {
 public:
  LogFileWriter(path file, SessionHeader header)
      : path_(std::move(file)), header_(std::move(header)) {}

  Task<Result<>> write(std::vector<Event> batch) override {
    co_return co_await offload(
        [&]() -> Result<> {
          const auto frame = frame_of(lines_of(batch));
          const auto written = file_ ? append(frame) : create(frame);
          if (written && !is_deleted()) return {};
          if (written)
            return fail(
                kStorageFailed,
                "The session log {} was deleted, and nothing runs without its log. Run again.",
                path_.string());
          return fail(
              kStorageFailed,
              "The session log {} could not be written: {}. Nothing runs without its log: free "
              "some space or mend the permissions, or point REIN_HOME elsewhere.",
              path_.string(), errno_text(written.error()));
        },
        Lane::log);
  }

 private:
  bool is_deleted() const {
    struct stat status{};
    return ::fstat(file_.descriptor(), &status) == 0 && status.st_nlink == 0;
  }

  SystemResult<> append(std::string_view bytes) {
    const auto written = file_.write(bytes).and_then([&] { return file_.sync(); });
    if (written) size_ += static_cast<off_t>(bytes.size());
    // If even this fails, readers stop before the torn frame.
    if (!written) std::ignore = ::ftruncate(file_.descriptor(), size_);
    return written;
  }

  /// Under another name until it is whole, so a log that exists always has its header.
  SystemResult<> create(const std::string& first_frame) {
    const auto folder = path_.parent_path();
    const auto draft = path(path_).concat(".new");
    std::vector<path> changed{folder};
    auto result =
        make_private_folders(folder, &changed)
            .and_then(
                [&] { return File::open(draft, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR); })
            .and_then([&](File file) {
              file_ = std::move(file);
              ::flock(file_.descriptor(), LOCK_EX | LOCK_NB);
              return append(frame_of(json_text(tagged("session", to_json(header_))) + '\n') +
                            first_frame);
            })
            .and_then([&] { return checked(::rename(draft.c_str(), path_.c_str())); });
    if (!result && file_) ::unlink(draft.c_str());
    for (const auto& each : changed) result = result.and_then([&] { return sync_folder(each); });
    return result;
  }

  path path_;
  SessionHeader header_;
  File file_;
  off_t size_ = 0;
};

}  // namespace

std::unique_ptr<LogWriter> create_log_file(std::filesystem::path path, SessionHeader header) {
  return std::make_unique<LogFileWriter>(std::move(path), std::move(header));
}

}  // namespace rein
