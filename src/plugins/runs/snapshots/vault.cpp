#include "plugins/runs/snapshots/vault.hpp"

#include <unistd.h>

#include <limits>
#include <map>

#include "base/compression.hpp"
#include "base/text.hpp"
#include "plugins/runs/snapshots/packing.hpp"

namespace rein {
namespace {

constexpr std::int64_t kVersion = 1;
constexpr const char* kSchema = R"(
  CREATE TABLE objects (digest BLOB NOT NULL UNIQUE, frame BLOB NOT NULL);
  CREATE TABLE turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, turn INTEGER NOT NULL,
    started_at INTEGER NOT NULL, blind_because TEXT NOT NULL DEFAULT '',
    rewind INTEGER NOT NULL DEFAULT 0, is_rewinding INTEGER NOT NULL DEFAULT 0,
    UNIQUE (started_at, session, turn));
  CREATE TABLE notes (turn INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (turn, text));
  CREATE TABLE changes (
    turn INTEGER NOT NULL, time INTEGER NOT NULL,
    path BLOB NOT NULL, before BLOB NOT NULL, after BLOB NOT NULL);
  CREATE INDEX changes_by_turn ON changes (turn);
  CREATE INDEX changes_by_time ON changes (time);
  CREATE TABLE rewinds (number INTEGER PRIMARY KEY AUTOINCREMENT, fork TEXT NOT NULL);
  CREATE TABLE dropped (until INTEGER NOT NULL))";

Version version_in(const Database::Row& row, int column) {
  return Unpacker(row.bytes(column)).take<Version>();
}

std::vector<Change> changes_of(Database& database, std::int64_t turn) {
  std::vector<Change> changes;
  database.for_each(
      "SELECT path, before, after FROM changes WHERE turn = ? ORDER BY rowid", {turn},
      [&](const Database::Row& row) {
        changes.push_back({std::string(row.bytes(0)), version_in(row, 1), version_in(row, 2)});
      });
  return changes;
}

/// Adds the turn or, if it comes to no change at all, only its notes.
void add_turn(Database& database, std::int64_t number, Vault::Turns& turns) {
  const auto changes = changes_of(database, number);
  database.for_each("SELECT text FROM notes WHERE turn = ?", {number},
                    [&](const Database::Row& row) {
                      if (!std::ranges::contains(turns.notes, row.bytes(0)))
                        turns.notes.emplace_back(row.bytes(0));
                    });
  database.for_each(
      "SELECT session, turn, started_at, blind_because FROM turns WHERE number = ?", {number},
      [&](const Database::Row& row) {
        const auto blind_because = row.bytes(3);
        if (blind_because.empty() && net_changes(changes).empty()) return;
        turns.numbers.push_back(number);
        turns.turns.push_back({std::string(row.bytes(0)), row.number(1), row.number(2)});
        turns.changes.append_range(changes);
        if (blind_because.empty()) return;
        turns.notes.push_back(formatted("What commands changed in turn {} is not known: {}.",
                                        row.number(1), blind_because));
      });
}

std::vector<std::int64_t> numbers(Database& database, const char* sql,
                                  std::initializer_list<SqlValue> values = {}) {
  std::vector<std::int64_t> found;
  database.for_each(sql, values, [&](const Database::Row& row) { found.push_back(row.number(0)); });
  return found;
}

}  // namespace

bool Vault::exists() const { return ::access(file_.c_str(), F_OK) == 0; }

Result<Database*> Vault::open() {
  if (database_) return database_.get();
  auto database = Database::open(file_, Database::Mode::create);
  const auto version = database.and_then([](const auto& each) {
    each->run_script(
        "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 0; PRAGMA wal_autocheckpoint = 64");
    return each->ensure_schema(kVersion, kSchema);
  });
  if (!version) return fail(version.error());
  if (*version != kVersion)
    return fail("UNKNOWN_FORMAT", "it has format version {}, so it takes a newer rein", *version);
  database_ = std::move(*database);
  return database_.get();
}

Result<> Vault::change(const std::function<void(Database&)>& work) {
  return open().and_then(
      [&](Database* database) { return database->transact([&] { work(*database); }); });
}

Result<> Vault::put(const std::vector<Object>& objects) {
  return change([&](Database& database) {
    for (const auto& [digest, frame] : objects)
      database.run("INSERT OR IGNORE INTO objects VALUES (?, ?)",
                   {Blob{bytes_of(digest)}, Blob{frame}});
  });
}

Result<std::string> Vault::get(const Digest& digest) {
  const auto database = open();
  if (!database) return fail(database.error());
  const auto frame =
      (*database)->bytes("SELECT frame FROM objects WHERE digest = ?", {Blob{bytes_of(digest)}});
  auto bytes = (*database)->outcome().and_then([&] { return decompressed(frame.value_or("")); });
  if (bytes && digest_of(*bytes) == digest) return bytes;
  return fail("SNAPSHOT_LOST", "its saved content is missing or damaged");
}

Result<> Vault::record(const Record& record) {
  // A turn that is undone while it runs has new changes to undo.
  static constexpr const char* kAddTurn = R"(
    INSERT INTO turns (session, turn, started_at, blind_because) VALUES (?, ?, ?, ?4)
    ON CONFLICT DO UPDATE SET blind_because = max(blind_because, ?4), is_rewinding = rewind > 0
    RETURNING number)";
  return change([&](Database& database) {
    const auto& [session, turn, started_at] = record.turn;
    const auto number =
        database.number(kAddTurn, {session, turn, started_at, record.blind_because}).value_or(0);
    std::map<std::string, Version> of_others;
    database.for_each("SELECT path, after FROM changes WHERE time > ? AND turn != ? ORDER BY time",
                      {record.began_ns, number}, [&](const Database::Row& row) {
                        of_others[std::string(row.bytes(0))] = version_in(row, 1);
                      });
    const auto now = real_time_ns();
    for (const auto& each : record.changes) {
      if (const auto other = of_others.find(each.path);
          other != of_others.end() && other->second == each.after)
        continue;
      database.run(
          "INSERT INTO changes VALUES (?, ?, ?, ?, ?)",
          {number, now, Blob{each.path}, Blob{bytes_of(each.before)}, Blob{bytes_of(each.after)}});
    }
    for (const auto& note : record.notes)
      database.run("INSERT OR IGNORE INTO notes VALUES (?, ?)", {number, note});
  });
}

Result<Vault::Turns> Vault::to_undo(const std::optional<std::vector<std::int64_t>>& starts) {
  Turns turns;
  const auto read = change([&](Database& database) {
    for (const auto start : starts.value_or(std::vector<std::int64_t>())) {
      for (const auto number :
           numbers(database,
                   "SELECT number FROM turns WHERE started_at = ? AND (rewind = 0 OR is_rewinding)",
                   {start}))
        add_turn(database, number, turns);
    }
    if (starts && !starts->empty() &&
        starts->front() <= database.number("SELECT until FROM dropped"))
      turns.notes.emplace_back(
          "The oldest of these turns may have been dropped, to keep the store under its cap.");
    if (starts) return;
    for (const auto number : numbers(
             database,
             "SELECT number FROM turns WHERE rewind = 0 OR is_rewinding ORDER BY number DESC")) {
      if (turns.turns.empty()) add_turn(database, number, turns);
    }
  });
  return read.transform([&] { return std::move(turns); });
}

Result<Vault::Undone> Vault::to_redo() {
  Undone undone;
  const auto read = change([&](Database& database) {
    undone.rewind = database
                        .number(
                            "SELECT max(number) FROM rewinds WHERE fork != '' OR number IN (SELECT "
                            "rewind FROM turns)")
                        .value_or(0);
    if (undone.rewind == 0) return;
    undone.fork =
        database.bytes("SELECT fork FROM rewinds WHERE number = ?", {undone.rewind}).value_or("");
    for (const auto number :
         numbers(database, "SELECT number FROM turns WHERE rewind = ? ORDER BY number",
                 {undone.rewind}))
      add_turn(database, number, undone);
  });
  return read.transform([&] { return std::move(undone); });
}

Result<std::int64_t> Vault::begin_rewind(std::int64_t rewind, const Turns& turns,
                                         const std::string& fork) {
  const auto begun = change([&](Database& database) {
    if (rewind == 0)
      rewind = database.number("INSERT INTO rewinds (fork) VALUES (?) RETURNING number", {fork})
                   .value_or(0);
    for (const auto number : turns.numbers) {
      // It takes over from an attempt that did not finish.
      database.run(
          "UPDATE rewinds SET fork = '' WHERE number != ? AND number = (SELECT rewind FROM turns "
          "WHERE number = ?)",
          {rewind, number});
      database.run("UPDATE turns SET rewind = ?, is_rewinding = 1 WHERE number = ?",
                   {rewind, number});
    }
  });
  return begun.transform([&] { return rewind; });
}

Result<> Vault::end_rewind(std::int64_t rewind, bool is_undo) {
  return change([&](Database& database) {
    database.run("UPDATE turns SET rewind = ?, is_rewinding = 0 WHERE rewind = ?",
                 {is_undo ? rewind : 0, rewind});
    if (!is_undo) database.run("DELETE FROM rewinds WHERE number = ?", {rewind});
  });
}

Result<std::int64_t> Vault::size() {
  return open().and_then([](Database* database) {
    const auto size =
        database->number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    return database->outcome().transform([&] { return size.value_or(0); });
  });
}

Result<> Vault::shrink(std::int64_t most, const std::vector<Digest>& in_use) {
  const auto total = size();
  if (!total) return fail(total.error());
  return change([&](Database& database) {
    constexpr auto kForEver = std::numeric_limits<std::int64_t>::max();
    constexpr std::int64_t kRowBytes = 80;
    // By turn, and 0 for none: the bytes that go with it, since no later turn needs them.
    std::map<std::int64_t, std::int64_t> freed_with{{0, 0}};
    std::map<Digest, std::int64_t> last_use;
    for (const auto turn : numbers(database, "SELECT number FROM turns ORDER BY number")) {
      // What a turn wrote and then wrote over is of no use to an undo.
      for (const auto& each : net_changes(changes_of(database, turn))) {
        last_use[each.before.content] = last_use[each.after.content] = turn;
        freed_with[turn] += kRowBytes + std::ssize(each.path);
      }
    }
    for (const auto& digest : in_use) last_use[digest] = kForEver;
    std::vector<std::pair<std::int64_t, std::int64_t>> objects;
    database.for_each("SELECT rowid, digest, length(frame) FROM objects", {},
                      [&](const Database::Row& row) {
                        const auto turn = last_use[Unpacker(row.bytes(1)).take<Digest>()];
                        objects.emplace_back(row.number(0), turn);
                        freed_with[turn] += kRowBytes + row.number(2);
                      });

    const auto newest = database.number("SELECT max(number) FROM turns").value_or(0);
    std::int64_t last_dropped = 0;
    for (auto left = *total; const auto& [turn, bytes] : freed_with) {
      if (turn > 0 && (left <= most || turn >= newest)) break;
      left -= bytes;
      last_dropped = turn;
    }
    for (const auto& [row, turn] : objects) {
      if (turn <= last_dropped) database.run("DELETE FROM objects WHERE rowid = ?", {row});
    }
    if (last_dropped == 0) return;
    database.run("DELETE FROM dropped");
    database.run("INSERT INTO dropped SELECT max(started_at) FROM turns WHERE number <= ?",
                 {last_dropped});
    database.run("DELETE FROM notes WHERE turn <= ?", {last_dropped});
    database.run("DELETE FROM changes WHERE turn <= ?", {last_dropped});
    database.run("DELETE FROM turns WHERE number <= ?", {last_dropped});
  });
}

}  // namespace rein
