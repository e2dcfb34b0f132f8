#include "plugins/stores/files/session_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "async/clock.hpp"
#include "base/compression.hpp"
#include "base/paths.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr mode_t kPrivate = S_IRUSR | S_IWUSR;
/// Raise it when the meaning of `SessionState` changes between releases.
constexpr int kCheckpointVersion = 1;

std::string this_process() {
  utsname names{};
  ::uname(&names);
  return formatted("process {} on {}, since {}\n", ::getpid(), std::string_view(names.nodename),
                   utc_time(SystemClock().now()));
}

std::string checkpoint_key(const SessionHeader& header) {
  return formatted("{} {} {} {} {}", std::string_view(REIN_VERSION), kCheckpointVersion, header.id,
                   header.created_at, header.seed_length);
}

}  // namespace

std::string project_name(const std::string& cwd) {
  return folder_key(valid_utf8(cwd));  // As the log has it.
}

SessionFiles::Path SessionFiles::keepsake(std::string_view why) const {
  return folder / formatted("{}-{}-{}", why, SystemClock().now(), format->file_name);
}

bool SessionFiles::has_log() const { return ::access(log().c_str(), F_OK) == 0; }

Result<File> SessionFiles::lock() const {
  const auto path = log().concat(".lock");
  for (;;) {
    auto file = File::open(path, O_RDWR | O_CREAT, kPrivate);
    const auto locked = file.and_then(
        [](const File& each) { return checked(::flock(each.descriptor(), LOCK_EX | LOCK_NB)); });
    if (!locked && locked.error() == EWOULDBLOCK) {
      const auto holder = std::string(trimmed(file->read(512).value_or("")));
      return fail(
          kSessionInUse,
          "Session {0} is in use by {1}. Wait for that to end, or branch off with --fork {0}.",
          id(), holder.empty() ? "another process" : holder);
    }
    if (!locked) return storage_error(locked.error());
    struct stat status{};
    // Whoever held it before may have removed it.
    if (::fstat(file->descriptor(), &status) == 0 && status.st_nlink == 0) continue;
    // Written over and not emptied first, since emptying a file has ext4 flush it at its closing.
    auto holder = this_process();
    holder.resize(std::max(holder.size(), static_cast<std::size_t>(status.st_size)), ' ');
    std::ignore = file->write(holder);
    return std::move(*file);
  }
}

Result<> SessionFiles::remove() const {
  // The log goes first: a database must never be seen without its journal.
  if (::unlink(log().c_str()) != 0 && errno != ENOENT) return storage_error(errno);
  const bool is_last = !SessionFiles{folder, &jsonl_format()}.has_log() &&
                       !SessionFiles{folder, &sqlite_format()}.has_log();
  for (const auto& entry : entries_of(folder)) {
    if (is_last || entry.native().starts_with(log().native())) ::unlink(entry.c_str());
  }
  ::rmdir(folder.c_str());
  return {};
}

void SessionFiles::write_checkpoint(const SessionHeader& header, LogPosition end,
                                    const SessionState& state) const {
  JsonObject json{{"key", checkpoint_key(header)}, {"end", to_json(end)}};
  json["state"] = to_json(state);
  // It is not synced. One that a power cut spoils fails its checksum.
  const auto draft = checkpoint().concat(".new");
  const auto written =
      File::open(draft, O_WRONLY | O_CREAT | O_TRUNC, kPrivate).and_then([&](const File& file) {
        return file.write(compressed(json_text(std::move(json))));
      });
  if (!written || ::rename(draft.c_str(), checkpoint().c_str()) != 0) ::unlink(draft.c_str());
}

std::optional<std::pair<LogPosition, SessionState>> SessionFiles::read_checkpoint(
    const SessionHeader& header) const {
  const auto bytes = read_file(checkpoint(), 1U << 30U);
  if (!bytes) return std::nullopt;
  const auto json = decompressed(*bytes).and_then(parse_json).value_or(Json());
  if (text_of(member(json, "key")) != checkpoint_key(header)) return std::nullopt;
  const auto end = from_json<LogPosition>(member(json, "end"));
  auto state = from_json<SessionState>(member(json, "state"), UnknownKeys::ignore);
  if (!end || !state || end->seq != state->next_seq()) return std::nullopt;
  return std::pair(*end, std::move(*state));
}

}  // namespace rein
