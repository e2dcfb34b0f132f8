#include "plugins/runs/snapshots/call_mark.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/ids.hpp"
#include "base/paths.hpp"
#include "plugins/runs/snapshots/packing.hpp"

namespace rein {
namespace {

constexpr std::string_view kPrefix = "run-";
constexpr char kOpen = '1';

std::filesystem::path entries_beside(const std::filesystem::path& mark) {
  return mark.parent_path() / ("entries-" + mark.filename().string());
}

std::optional<OpenCall> call_in(const File& file) {
  const auto bytes = file.read(1U << 28U).value_or("");
  Unpacker in(bytes);
  if (in.take<char>() != kOpen) return std::nullopt;
  OpenCall call{{std::string(in.take_text()), in.take<std::int64_t>(), in.take<std::int64_t>()}};
  call.is_command = in.take<char>() != 0;
  call.began_ns = in.take<std::int64_t>();
  for (auto count = in.take<std::size_t>(); count > 0 && !in.ran_out(); --count) {
    auto& version = call.files[std::string(in.take_text())];
    version = in.take<Version>();
  }
  struct stat status{};
  ::fstat(file.descriptor(), &status);
  call.alive_ns = nanoseconds(status.st_mtim);
  return in.ran_out() ? std::nullopt : std::optional(std::move(call));
}

}  // namespace

CallMark::CallMark(const std::filesystem::path& shelf)
    : path_(shelf / (std::string(kPrefix) + random_id())) {
  // It gets its name once it is locked, or another run could take it for a crashed one's.
  const auto draft = shelf / ("new-" + path_.filename().string());
  file_ = File::open(draft, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR).value_or(File());
  ::flock(file_.descriptor(), LOCK_EX);
  std::ignore = ::rename(draft.c_str(), path_.c_str());
}

CallMark::~CallMark() {
  ::unlink(entries_beside(path_).c_str());
  ::unlink(path_.c_str());
}

std::filesystem::path CallMark::entries_file() const { return entries_beside(path_); }

void CallMark::write(std::string_view bytes) const {
  std::ignore = ::pwrite(file_.descriptor(), bytes.begin(), bytes.size(), 0);
}

void CallMark::open(const OpenCall& call) const {
  std::string bytes(1, kOpen);
  pack_text(bytes, call.turn.session);
  bytes.append(bytes_of(call.turn.turn)).append(bytes_of(call.turn.started_at));
  bytes.append(bytes_of(call.is_command))
      .append(bytes_of(call.began_ns))
      .append(bytes_of(call.files.size()));
  for (const auto& [path, version] : call.files) {
    pack_text(bytes, path);
    bytes += bytes_of(version);
  }
  write(bytes);
}

void CallMark::show_life() const { ::futimens(file_.descriptor(), nullptr); }

void CallMark::close() const { write("0"); }

CallMark::Others CallMark::collect(const std::filesystem::path& shelf) {
  Others others;
  for (const auto& path : entries_of(shelf)) {
    const auto file =
        path.filename().native().starts_with(kPrefix) ? File::open(path, O_RDONLY) : File();
    if (!file || !*file) continue;
    const bool has_crashed = ::flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0;
    auto call = call_in(*file);
    if (call && !has_crashed) others.busy_session = call->turn.session;
    if (has_crashed && ::unlink(path.c_str()) == 0)
      others.crashed.emplace_back(std::move(call), entries_beside(path));
  }
  return others;
}

}  // namespace rein
