#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/sqlite.hpp"
#include "plugins/stores/index/words.hpp"
#include "seams/session_index.hpp"

namespace rein {

/// Changes with each write to a log.
inline std::int64_t revision_of(const StoredSession& session) {
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(session.updated_at) * 1'000'003) ^
                                   static_cast<std::uint64_t>(session.bytes));
}

/// The index on the disk, which several processes may bring up to date at once. Every call blocks.
class IndexFile {
 public:
  struct Known {
    std::int64_t number = 0;
    /// The revision that its texts are of.
    std::int64_t indexed = 0;
  };
  using KnownById = boost::unordered_flat_map<std::string, Known>;

  /// The texts of one session that match.
  struct Matches {
    std::int64_t count = 0;
    Seq last = 0;
  };

  /// How far a session's texts go.
  struct Reach {
    LogPosition position;
    std::int64_t turn = 0;
  };
  struct Text {
    Seq seq;
    std::int64_t turn;
    std::string_view kind;
    std::string text;
  };
  struct Addition {
    std::string id;
    /// It is ignored if the texts no longer end here.
    Seq from = 0;
    /// The log is no longer the one that was indexed.
    bool starts_over = false;
    Reach to;
    std::vector<Text> texts;
    /// 0 unless it reaches the end of the log.
    std::int64_t revision = 0;
  };

  /// A file that is damaged, or is another release's, gives `kBadDatabase`.
  static Result<IndexFile> open(const std::filesystem::path& path);

  Result<KnownById> known();
  /// Fills in each that it has for the revision of `stored`. The others keep an empty status.
  Result<> fill(const std::vector<SessionSummary*>& summaries);
  Result<Reach> reach_of(const std::string& id);
  Result<> store(const std::vector<SessionSummary>& summaries);
  Result<> add(const std::vector<Addition>& additions);
  /// Leaves no trace of their texts in the file.
  Result<> erase(const std::vector<std::int64_t>& numbers);

  /// By the number of each session that has any.
  Result<boost::unordered_flat_map<std::int64_t, Matches>> find(const std::vector<Term>& terms);
  /// Fills in the hit's turn, kind and excerpt.
  Result<> describe(std::int64_t number, const std::vector<Term>& terms, SearchHit& hit);

 private:
  explicit IndexFile(std::unique_ptr<Database> database) : database_(std::move(database)) {}
  std::int64_t number_of(const std::string& id);
  void erase_texts(std::int64_t number);

  std::unique_ptr<Database> database_;
};

}  // namespace rein
