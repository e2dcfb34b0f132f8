#include "plugins/stores/index/index_file.hpp"

#include "base/compression.hpp"
#include "base/paths.hpp"

namespace rein {
namespace {

constexpr std::int64_t kVersion = 1;
/// The key of a text is its session's number, and then its event's in this many bits.
constexpr std::int64_t kKeysPerSession = std::int64_t{1} << 32U;

// `words` holds no text of its own: `texts` has it, compressed.
constexpr const char* kSchema = R"(
  CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
    summarised DEFAULT 0, title, cwd, parent, turns, status,
    indexed DEFAULT 0, seq DEFAULT 0, offset DEFAULT 0, mark DEFAULT 0, turn DEFAULT 0);
  CREATE TABLE texts (key INTEGER PRIMARY KEY, turn, kind, text);
  CREATE VIRTUAL TABLE words USING fts5(
    text, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2');
  INSERT INTO words (words, rank) VALUES ('secure-delete', 1))";

SessionSummary summary_in(const Database::Row& row) {
  return {.title = std::string(row.bytes(0)),
          .cwd = std::string(row.bytes(1)),
          .parent = std::string(row.bytes(2)),
          .turns = row.number(3),
          .status = std::string(row.bytes(4))};
}

}  // namespace

Result<IndexFile> IndexFile::open(const std::filesystem::path& path) {
  std::ignore = make_private_folders(path.parent_path());
  auto database = Database::open(path, Database::Mode::create);
  if (!database) return fail(database.error());
  (*database)->run_script("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
  const auto version = (*database)->ensure_schema(kVersion, kSchema);
  if (!version) return fail(version.error());
  if (*version != kVersion) return fail(kBadDatabase, "it has version {}", *version);
  return IndexFile(std::move(*database));
}

Result<IndexFile::KnownById> IndexFile::known(bool with_summaries) {
  KnownById known;
  database_->for_each(
      "SELECT title, cwd, parent, turns, status, id, number, summarised, indexed FROM sessions", {},
      [&](const Database::Row& row) {
        known.emplace(row.bytes(5), Known{row.number(6), row.number(7), row.number(8),
                                          with_summaries ? summary_in(row) : SessionSummary()});
      });
  return database_->outcome().transform([&] { return std::move(known); });
}

Result<SessionSummary> IndexFile::summary_of(const std::string& id) {
  SessionSummary summary;
  database_->for_each("SELECT title, cwd, parent, turns, status FROM sessions WHERE id = ?", {id},
                      [&](const Database::Row& row) { summary = summary_in(row); });
  return database_->outcome().transform([&] { return std::move(summary); });
}

Result<IndexFile::Reach> IndexFile::reach_of(const std::string& id) {
  Reach reach;
  database_->for_each("SELECT seq, offset, mark, turn FROM sessions WHERE id = ?", {id},
                      [&](const Database::Row& row) {
                        reach = {{row.number(0), row.number(1), row.number(2)}, row.number(3)};
                      });
  return database_->outcome().transform([&] { return reach; });
}

std::int64_t IndexFile::number_of(const std::string& id) {
  if (const auto number = database_->number("SELECT number FROM sessions WHERE id = ?", {id}))
    return *number;
  return database_->number("INSERT INTO sessions (id) VALUES (?) RETURNING number", {id})
      .value_or(0);
}

Result<> IndexFile::store(const std::vector<SessionSummary>& summaries) {
  return database_->transact([&] {
    for (const auto& each : summaries) {
      database_->run(
          "UPDATE sessions SET summarised = ?, title = ?, cwd = ?, parent = ?, turns = ?, "
          "status = ? WHERE number = ?",
          {revision_of(each.stored), each.title, each.cwd, each.parent, each.turns, each.status,
           number_of(each.stored.id)});
    }
  });
}

Result<> IndexFile::add(const std::vector<Addition>& additions) {
  return database_->transact([&] {
    // Apart from the texts, since FTS5 writes out what it holds whenever a statement may roll back.
    std::vector<std::pair<std::int64_t, const Addition*>> wanted;
    for (const auto& each : additions) {
      const auto number = number_of(each.id);
      if (database_->number("SELECT seq FROM sessions WHERE number = ?", {number}) != each.from)
        continue;
      if (each.starts_over) erase_texts(number);
      const auto& [position, turn] = each.to;
      database_->run(
          "UPDATE sessions SET indexed = ?, seq = ?, offset = ?, mark = ?, turn = ? WHERE number = "
          "?",
          {each.revision, position.seq, position.offset, position.mark, turn, number});
      wanted.emplace_back(number, &each);
    }
    for (const auto& [number, addition] : wanted) {
      for (const auto& [seq, turn, kind, text] : addition->texts) {
        const auto key = (number * kKeysPerSession) + seq;
        database_->run("INSERT INTO texts VALUES (?, ?, ?, ?)",
                       {key, turn, kind, Blob{compressed(text)}});
        database_->run("INSERT INTO words (rowid, text) VALUES (?, ?)", {key, spaced(text)});
      }
    }
  });
}

void IndexFile::erase_texts(std::int64_t number) {
  const auto first = number * kKeysPerSession;
  const auto last = first + kKeysPerSession - 1;
  database_->for_each("SELECT key, text FROM texts WHERE key BETWEEN ? AND ?", {first, last},
                      [&](const Database::Row& row) {
                        database_->run(
                            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
                            {row.number(0), spaced(decompressed(row.bytes(1)).value_or(""))});
                      });
  database_->run("DELETE FROM texts WHERE key BETWEEN ? AND ?", {first, last});
}

Result<> IndexFile::erase(const std::vector<std::int64_t>& numbers) {
  return database_->transact([&] {
    for (const auto number : numbers) {
      erase_texts(number);
      database_->run("DELETE FROM sessions WHERE number = ?", {number});
    }
  });
}

Result<std::unordered_map<std::int64_t, SearchHit>> IndexFile::find(
    const std::vector<Term>& terms) {
  std::unordered_map<std::int64_t, SearchHit> hits;
  database_->for_each("SELECT rowid FROM words WHERE words MATCH ?", {match_expression(terms)},
                      [&](const Database::Row& row) {
                        const auto key = row.number(0);
                        auto& hit = hits[key / kKeysPerSession];
                        ++hit.matches;
                        hit.seq = std::max(hit.seq, key % kKeysPerSession);
                      });
  return database_->outcome().transform([&] { return std::move(hits); });
}

Result<> IndexFile::describe(std::int64_t number, const std::vector<Term>& terms, SearchHit& hit) {
  database_->for_each("SELECT turn, kind, text FROM texts WHERE key = ?",
                      {(number * kKeysPerSession) + hit.seq}, [&](const Database::Row& row) {
                        hit.turn = row.number(0);
                        hit.kind = row.bytes(1);
                        hit.excerpt = excerpt_of(decompressed(row.bytes(2)).value_or(""), terms);
                      });
  return database_->outcome();
}

}  // namespace rein
