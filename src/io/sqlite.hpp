// SQLite, loaded on first use. Every call blocks, and a database is for one thread at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace rein {

/// The file is not a database, or is damaged. Any other failure of SQLite has the code "STORAGE".
inline constexpr std::string_view kBadDatabase = "BAD_DATABASE";

/// Bytes that need not be text.
struct Blob {
  std::string_view bytes;
};
using SqlValue = std::variant<std::int64_t, std::string_view, Blob>;

/// After a statement fails, later ones do nothing and give no rows, until `outcome` has reported
/// the failure. So a run of statements needs one check, at its end.
class Database {
  struct Key {};

 public:
  enum class Mode : std::uint8_t { read, write, create };

  /// The current row of a query. What it gives lasts until the next row.
  class Row {
   public:
    std::int64_t number(int column) const;
    std::string_view bytes(int column) const;

   private:
    friend Database;
    sqlite3_stmt* statement_ = nullptr;
  };

  /// A new file is for this user only. A statement waits up to a minute for another writer.
  static Result<std::unique_ptr<Database>> open(const std::filesystem::path& path, Mode mode);
  Database(Key /*key*/, sqlite3* handle) : handle_(handle) {}
  Database(Database&&) = delete;
  ~Database();

  /// Any number of statements, with no parameters.
  void run_script(const std::string& sql);
  /// `sql` is a literal, by whose address the statement is cached.
  void run(const char* sql, std::initializer_list<SqlValue> values = {});
  /// Calls `take` for each row. It may run other statements.
  void for_each(const char* sql, std::initializer_list<SqlValue> values,
                const std::function<void(const Row&)>& take);
  /// The first column of the last row.
  std::optional<std::int64_t> number(const char* sql, std::initializer_list<SqlValue> values = {});
  std::optional<std::string> bytes(const char* sql, std::initializer_list<SqlValue> values = {});

  /// What is wrong with the file's own structure, which can stop writes while every row reads.
  /// It takes a pass over the whole file. Some flaws show only in the `outcome`.
  std::optional<std::string> flaw();

  /// The first failure since the last call. Its message is a clause, in SQLite's words.
  Result<> outcome();
  /// Keeps all that `work` writes or, if a statement fails, none of it. Gives the `outcome`.
  Result<> transact(const std::function<void()>& work);
  /// Puts a new file in WAL mode with that schema and version. Gives the version that the file has.
  Result<std::int64_t> ensure_schema(std::int64_t version, const std::string& schema);

 private:
  bool succeeded(int code);

  sqlite3* handle_;
  std::map<const char*, sqlite3_stmt*> statements_;
  Result<> health_;
};

/// Removes a database, with the files that SQLite keeps beside it.
void remove_database(const std::filesystem::path& path);

}  // namespace rein
