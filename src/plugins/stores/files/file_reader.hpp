#pragma once

#include <memory>
#include <optional>

#include "plugins/stores/files/session_files.hpp"

namespace rein {

/// Reads a source in pages, and holds it to an unbroken run of events.
class FileReader final : public LogReader {
 public:
  /// Blocks while it reads the header.
  static Result<std::unique_ptr<FileReader>> open(const SessionFiles& files);
  FileReader(std::unique_ptr<LogSource> source, SessionHeader header,
             std::optional<SessionFiles> files = {})
      : source_(std::move(source)), header_(std::move(header)), files_(std::move(files)) {}

  /// `next_page`, on the caller's thread.
  Result<std::vector<Event>> read_page();

  const SessionHeader& header() const override { return header_; }
  Task<Result<std::vector<Event>>> next_page() override;
  LogPosition position() const override;
  std::int64_t torn_bytes() const override { return source_->torn_bytes(); }
  Task<bool> skip_to(LogPosition position) override;
  Task<std::optional<SessionState>> skip_to_checkpoint() override;

 private:
  bool skip_now(const LogPosition& position);
  std::unexpected<Error> explained(const Error& error) const;

  std::unique_ptr<LogSource> source_;
  SessionHeader header_;
  /// Unset for a file that is being imported, whose source words its own errors.
  std::optional<SessionFiles> files_;
  Seq next_seq_ = 0;
  Result<> health_;
};

}  // namespace rein
