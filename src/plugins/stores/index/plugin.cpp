#include "plugins/stores/index/plugin.hpp"

#include <unordered_set>

#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "plugins/stores/index/catch_up.hpp"

namespace rein {
namespace {

/// Past this, starting again is quicker than erasing sessions word by word.
constexpr std::size_t kMostErased = 200;
constexpr int kReadersAtOnce = 4;
constexpr std::int64_t kBytesWorthANotice = 5'000'000;
constexpr std::string_view kStartOver = kBadDatabase;

/// The index and the store, as one call finds them.
struct View {
  std::optional<IndexFile> file;
  IndexFile::KnownById known;
  boost::unordered_flat_map<std::int64_t, IndexFile::Matches> matches;
  std::vector<StoredSession> sessions;

  const IndexFile::Known& known_of(const StoredSession& session) const {
    static const IndexFile::Known kNothing;
    const auto found = known.find(session.id);
    return found == known.end() ? kNothing : found->second;
  }
};

/// Fills in part of a view from its file. It blocks.
using ViewReader = std::function<Result<>(View&)>;

Result<> read_known(View& view) {
  return view.file.value().known().transform([&](auto known) { view.known = std::move(known); });
}

Result<> read_matches(const std::vector<Term>& terms, View& view) {
  return read_known(view)
      .and_then([&] { return view.file.value().find(terms); })
      .transform([&](auto matches) { view.matches = std::move(matches); });
}

class Index final : public SessionIndex {
 public:
  Index(Scope& scope, SessionStore& store, std::filesystem::path path)
      : scope_(scope), store_(store), path_(std::move(path)) {}

  Task<Result<Newest<SessionSummary>>> list(IndexQuery query) override {
    co_return co_await rebuilding([&] { return list_once(query); });
  }

  Task<Result<Newest<SearchHit>>> search(std::string words, IndexQuery query) override {
    const auto terms = terms_of(words);
    if (terms.empty())
      co_return fail(kBadConfig, "There is nothing to search for. Give words or numbers.");
    co_return co_await rebuilding([&] { return search_once(terms, query); });
  }

  Task<Result<std::int64_t>> tidy() override {
    // Another store's index may have the text of a session that was moved here and then deleted.
    for (const auto& other : entries_of(path_.parent_path())) {
      if (other != path_ && other.extension() == ".db") remove_database(other);
    }
    if (bytes_under(path_) == 0) co_return 0;
    // If it cannot be changed, as on a full disk, it can still be deleted.
    if (!co_await look("", read_known)) remove_database(path_);
    co_return bytes_under(path_);
  }

 private:
  template <class Attempt>
  std::invoke_result_t<Attempt&> rebuilding(Attempt attempt) {
    auto result = co_await attempt();
    if (!result && result.error().code == kStartOver) {
      remove_database(path_);
      result = co_await attempt();
    }
    // SQLite's words are a clause, where the store's are sentences.
    if (result || result.error().message.ends_with('.')) co_return result;
    co_return fail(result.error().code, "The index {} cannot be used: {}. It is only a cache.",
                   path_.string(), result.error().message);
  }

  Task<> open(View& view, ViewReader read, Result<>& opened) const {
    opened = co_await offload([&] {
      return IndexFile::open(path_).and_then([&](IndexFile file) {
        view.file = std::move(file);
        return read ? read(view) : Result<>();
      });
    });
  }

  /// The index is read while the store is being listed.
  Task<Result<View>> look(std::string cwd, ViewReader read) {
    View view;
    Result<> opened;
    TaskGroup opening;
    opening.spawn(open(view, read, opened));
    auto sessions = co_await store_.list({.cwd = cwd});
    co_await opening.drain();
    // A list can do without it, and is needed most when the disk is full.
    if (!opened && !read && opened.error().code != kStartOver) opened = {};
    if (!opened || !sessions) co_return fail(opened ? sessions.error() : opened.error());
    view.sessions = std::move(*sessions);
    if (const auto erased =
            cwd.empty() && !view.known.empty() ? co_await erase_gone(view) : Result<>();
        !erased)
      co_return fail(erased.error());
    co_return view;
  }

  static Task<Result<>> erase_gone(View& view) {
    const auto is_known = [&](const auto& session) { return view.known.contains(session.id); };
    if (std::cmp_equal(std::ranges::count_if(view.sessions, is_known), view.known.size()))
      co_return {};
    std::unordered_set<std::string_view> present;
    for (const auto& session : view.sessions) present.insert(session.id);
    std::vector<std::int64_t> gone;
    for (const auto& [id, known] : view.known) {
      if (!present.contains(id)) gone.push_back(known.number);
    }
    if (gone.size() > kMostErased) co_return fail(kStartOver, "many sessions are gone");
    co_return co_await offload([&] { return view.file.value().erase(gone); });
  }

  Task<> summarise_each(std::vector<SessionSummary*>& stale, std::vector<SessionSummary>& fresh,
                        Stop stop) {
    while (!stale.empty() && !stop.requested()) {
      auto* summary = stale.back();
      stale.pop_back();
      *summary = co_await summarise(store_, summary->stored);
      if (summary->status != "unreadable") fresh.push_back(*summary);
    }
  }

  /// Each of `summaries` has only its `stored` so far.
  Task<Result<>> complete(View& view, std::vector<SessionSummary*> summaries, Stop stop) {
    auto& file = view.file;
    if (auto filled = file ? co_await offload([&] { return file->fill(summaries); }) : Result<>();
        !filled)
      co_return filled;
    std::erase_if(summaries, [](const auto* each) { return !each->status.empty(); });
    std::vector<SessionSummary> fresh;
    TaskGroup readers;
    for (int i = 0; i < kReadersAtOnce; ++i) readers.spawn(summarise_each(summaries, fresh, stop));
    co_await readers.drain();
    if (stop.requested()) co_return fail(kAborted, "{}", stop.cause().reason);
    if (fresh.empty() || !file) co_return {};
    const auto stored = co_await offload([&] { return file->store(fresh); });
    co_return stored || stored.error().code == kStartOver ? stored : Result<>();
  }

  Task<Result<Newest<SessionSummary>>> list_once(const IndexQuery& query) {
    auto view = co_await look(query.cwd, nullptr);
    if (!view) co_return fail(view.error());
    Newest<SessionSummary> newest{.total = view->sessions.size()};
    newest.items.resize(std::min(query.limit, newest.total));
    std::vector<SessionSummary*> summaries;
    for (auto [summary, session] : std::views::zip(newest.items, view->sessions)) {
      summary.stored = std::move(session);
      summaries.push_back(&summary);
    }
    co_return (co_await complete(*view, std::move(summaries), query.stop)).transform([&] {
      return std::move(newest);
    });
  }

  Task<Result<>> catch_up(View& view, ViewReader read_again, Stop stop) {
    std::vector<StoredSession> stale;
    std::int64_t new_bytes = 0;
    for (const auto& session : std::views::reverse(view.sessions)) {
      const auto indexed = view.known_of(session).indexed;
      if (indexed != revision_of(session)) stale.push_back(session);
      if (indexed == 0) new_bytes += session.bytes;
    }
    if (stale.empty()) co_return {};
    if (new_bytes > kBytesWorthANotice) {
      scope_.report({.message = formatted("Reading {} first. The next search will be quick.",
                                          counted(stale.size(), "session"))});
    }
    auto& file = view.file.value();
    if (auto added = co_await index_texts(scope_, store_, file, std::move(stale), std::move(stop));
        !added)
      co_return added;
    co_return co_await offload([&] { return read_again(view); });
  }

  static Result<Newest<SearchHit>> hits_in(View& view, const std::vector<Term>& terms,
                                           std::size_t limit) {
    auto& file = view.file.value();
    Newest<SearchHit> newest;
    for (const auto& session : view.sessions) {
      const auto found = view.matches.find(view.known_of(session).number);
      if (found == view.matches.end() || ++newest.total > limit) continue;
      SearchHit hit{{session}, found->second.count, found->second.last};
      if (const auto read = file.describe(found->first, terms, hit); !read)
        return fail(read.error());
      newest.items.push_back(std::move(hit));
    }
    return newest;
  }

  Task<Result<Newest<SearchHit>>> search_once(const std::vector<Term>& terms,
                                              const IndexQuery& query) {
    const ViewReader read = std::bind_front(read_matches, terms);
    auto view = co_await look(query.cwd, read);
    const auto current = view ? co_await catch_up(*view, read, query.stop) : fail(view.error());
    if (!current) co_return fail(current.error());
    auto newest = co_await offload([&] { return hits_in(*view, terms, query.limit); });
    if (!newest) co_return newest;
    std::vector<SessionSummary*> summaries;
    for (auto& hit : newest->items) summaries.push_back(&hit.session);
    co_return (co_await complete(*view, std::move(summaries), query.stop)).and_then([&] {
      return std::move(newest);
    });
  }

  Scope& scope_;
  SessionStore& store_;
  std::filesystem::path path_;
};

Result<std::unique_ptr<SessionIndex>> apply(Scope& scope, Empty /*config*/, SessionStore& store) {
  const auto home = rein_home();
  if (!home) return fail(home.error());
  return std::make_unique<Index>(scope, store,
                                 *home / "index" / (sha256(store.name()).substr(0, 16) + ".db"));
}

}  // namespace

Plugin session_index_plugin() { return make_plugin("session-index", &apply); }

}  // namespace rein
