#include <boost/hash2/xxhash.hpp>

#include "base/text.hpp"
#include "io/sqlite.hpp"
#include "plugins/stores/files/log_format.hpp"
#include "session/rows.hpp"

namespace rein {
namespace {

using Path = LogFormat::Path;

// SQLite has no checksums of its own, and a damaged page can look like the end of a table. Hence
// the columns `checksum` and `events`.
constexpr const char* kSchema = R"(
  CREATE TABLE session (header TEXT NOT NULL, checksum INTEGER NOT NULL, events INTEGER NOT NULL);
  CREATE TABLE events (seq INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, row TEXT NOT NULL))";

std::int64_t checksum_of(std::string_view text) {
  boost::hash2::xxhash_32 hash;
  hash.update(text.begin(), text.size());
  return hash.result();
}

class RowSink final : public LogSink {
 public:
  RowSink(std::unique_ptr<Database> database, LogPosition end)
      : database_(std::move(database)), end_(end) {}

  Result<LogPosition> append(std::span<const Event> events) override {
    auto end = end_;
    end.seq += std::ssize(events);
    const auto insert = [&] {
      while (!events.empty()) {
        end.offset = events.front().seq();
        const auto row = json_text(take_row(events));
        end.mark = checksum_of(row);
        database_->run("INSERT INTO events VALUES (?, ?, ?)", {end.offset, end.mark, row});
      }
      database_->run("UPDATE session SET events = ?", {end.seq});
    };
    return database_->transact(insert).transform([&] { return end_ = end; });
  }

  Result<> gather() override {
    database_->run("PRAGMA wal_checkpoint(TRUNCATE)");
    return database_->outcome();
  }

 private:
  std::unique_ptr<Database> database_;
  LogPosition end_;
};

class RowSource final : public LogSource {
 public:
  explicit RowSource(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  Result<Json> header_row() override {
    // With this, SQLite gives what a file that was cut short still has.
    database_->run("PRAGMA writable_schema = ON");
    // A later version may have other tables.
    const auto version = database_->number("PRAGMA user_version").value_or(0);
    if (version > kFormatVersion) return JsonObject{{"version", version}};
    Json header;
    database_->for_each("SELECT checksum, header FROM session", {}, [&](const Database::Row& row) {
      if (row.number(0) == checksum_of(row.bytes(1)))
        header = parse_json(row.bytes(1)).value_or(Json());
    });
    const auto read = database_->outcome();
    if (!read && read.error().code != kBadDatabase && !version) return fail(read.error());
    return header;
  }

  Result<std::size_t> read(std::vector<Event>& events) override {
    const auto written = database_->number("SELECT events FROM session");
    std::size_t bytes = 0;
    Result<> sound;
    const auto take = [&](const Database::Row& row) {
      const auto text = row.bytes(2);
      if (sound && (row.number(0) != end_.seq || row.number(1) != checksum_of(text)))
        sound = fail(kLogDamaged, "a row is missing or has changed");
      if (!sound) return;
      sound =
          parse_json(text).and_then([&](Json json) { return unpack_row(std::move(json), events); });
      if (sound) end_ = {events.back().seq() + 1, row.number(0), row.number(1)};
      bytes += text.size();
    };
    database_->for_each(
        "SELECT seq, checksum, row FROM events WHERE seq >= ? ORDER BY seq LIMIT 64", {end_.seq},
        take);
    const bool has_read_all = sound && bytes == 0 && !has_skipped_;
    if (const auto flaw = has_read_all ? database_->flaw() : std::nullopt)
      sound = fail(kLogDamaged, "{}", replaced(*flaw, "\n", " "));
    const auto read = database_->outcome();
    if (!read && read.error().code != kBadDatabase) return fail(read.error());
    if (!sound || !read) return fail(kLogDamaged, "{}", (sound ? read : sound).error().message);
    if (bytes == 0 && end_.seq < written) return fail(kLogDamaged, "its last rows are missing");
    return bytes;
  }

  LogPosition position() const override { return end_; }

  bool skip_to(const LogPosition& position) override {
    const auto mark =
        database_->number("SELECT checksum FROM events WHERE seq = ?", {position.offset});
    const bool fits = database_->outcome() && mark == position.mark;
    if (fits) end_ = position;
    has_skipped_ = has_skipped_ || fits;
    return fits;
  }

 private:
  std::unique_ptr<Database> database_;
  LogPosition end_;
  bool has_skipped_ = false;
};

Result<std::unique_ptr<LogSink>> create(const Path& path, const SessionHeader& header) {
  auto database = Database::open(path, Database::Mode::create);
  if (!database) return fail(database.error());
  auto& draft = **database;
  draft.run("PRAGMA synchronous = OFF");
  const auto row = json_text(header.row());
  const auto made = draft.ensure_schema(header.version, kSchema).and_then([&](std::int64_t) {
    draft.run("INSERT INTO session VALUES (?, ?, 0)", {row, checksum_of(row)});
    return draft.outcome();
  });
  if (!made) return fail(made.error());
  return std::make_unique<RowSink>(std::move(*database), LogPosition{});
}

/// SQLite drops a torn transaction itself, so nothing ever follows `end`.
Result<std::unique_ptr<LogSink>> reopen(const Path& path, LogPosition end, const Path& /*aside*/) {
  auto database = Database::open(path, Database::Mode::write);
  if (!database) return fail(database.error());
  (*database)->run("PRAGMA synchronous = FULL");
  if (const auto set = (*database)->outcome(); !set) return fail(set.error());
  return std::make_unique<RowSink>(std::move(*database), end);
}

Result<std::unique_ptr<LogSource>> open(const Path& path) {
  auto database = Database::open(path, Database::Mode::read);
  if (!database) return fail(database.error());
  return std::make_unique<RowSource>(std::move(*database));
}

}  // namespace

const LogFormat& sqlite_format() {
  static constexpr LogFormat kFormat{"sqlite", "session.db", true, &create, &reopen, &open};
  return kFormat;
}

}  // namespace rein
