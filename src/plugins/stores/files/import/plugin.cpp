#include <fcntl.h>

#include "async/offload.hpp"
#include "base/text.hpp"
#include "plugins/stores/files/file_reader.hpp"
#include "plugins/stores/files/import/text_source.hpp"
#include "plugins/stores/files/plugin.hpp"
#include "seams/importer.hpp"
#include "session/history.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

bool is_named_like_a_log(const fs::path& path) {
  const auto name = lowered(path.filename().native());
  if (name.starts_with("torn-") || name.starts_with("damaged-")) return false;
  return name == sqlite_format().file_name || name.ends_with(".jsonl") ||
         name.ends_with(".jsonl.zst") || name.ends_with(".jsonl.zstd");
}

Result<std::vector<std::string>> logs_at(const std::string& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return std::vector{path};
  if (!error && !fs::is_directory(path, error))
    return fail(kBadConfig, "{} is not a file or a folder. Save the log to a file first.", path);
  std::vector<std::string> logs;
  for (fs::recursive_directory_iterator at(path, fs::directory_options::skip_permission_denied,
                                           error);
       !error && at != fs::end(at); at.increment(error)) {
    std::error_code ignored;
    if (is_named_like_a_log(at->path()) && at->is_regular_file(ignored)) logs.push_back(at->path());
  }
  if (error) return fail(kBadConfig, "{} cannot be read: {}.", path, error.message());
  if (logs.empty())
    return fail(kBadConfig, "{} holds no log. Name a file, or a folder such as ~/.dsh/sessions.",
                path);
  std::ranges::sort(logs);
  return logs;
}

struct Opened {
  std::unique_ptr<FileReader> reader;
  /// Inside the reader. Null for a database.
  const TextSource* text = nullptr;
};

std::unexpected<Error> refusal(const std::string& file, const Error& error) {
  return fail(error.code, "{} cannot be read as a log: {}.{}", file, error.message,
              std::string_view(error.code == kLogDamaged
                                   ? " To import all that precedes the damage, add --repair."
                                   : ""));
}

Result<Opened> open_log(const std::string& file) {
  Opened opened;
  Result<std::unique_ptr<LogSource>> source;
  if (read_file(file, 15).value_or("") == "SQLite format 3") {
    source = sqlite_format().open(file);
  } else if (auto text = File::open(file, O_RDONLY)) {
    auto lines = std::make_unique<TextSource>(std::move(*text));
    opened.text = lines.get();
    source = std::move(lines);
  } else {
    source = storage_error(text.error());
  }
  const auto row = source.and_then([](const auto& each) { return each->header_row(); });
  if (!row) return refusal(file, {std::string(kBadConfig), row.error().message});
  auto header = SessionHeader::of_row(*row, file);
  if (!header && header.error().code == "UNKNOWN_FORMAT") return fail(header.error());
  if (!header || !is_session_id(header->id))
    return refusal(
        file,
        {std::string(kBadConfig),
         "it does not start with a header that has a version, a usable id, createdAt and cwd"});
  if (header->imported_from.empty()) header->imported_from = "rein";
  header->seed_length = std::numeric_limits<Seq>::max();
  opened.reader = std::make_unique<FileReader>(std::move(*source), std::move(*header));
  return opened;
}

/// Reads the whole file, to learn how much of it is sound.
Result<Imported> survey(const std::string& file, const Opened& opened, bool salvages,
                        const Stop& stop) {
  SessionState state(opened.reader->header());
  Result<> sound;
  for (bool has_more = true; has_more && sound;) {
    if (stop.requested()) return fail(kAborted, "The import was cancelled.");
    const auto page = opened.reader->read_page();
    if (!page) sound = fail(page.error());
    has_more = page && !page->empty();
    for (std::size_t i = 0; sound && i < page->size(); ++i) {
      sound = state.apply((*page)[i]).transform_error([&](const Error& error) {
        return Error{error.code == kUnknownEvent ? error.code : std::string(kLogDamaged),
                     formatted("at event {}, {}", state.next_seq(), error.message)};
      });
    }
  }
  if (!sound && (!salvages || sound.error().code != kLogDamaged))
    return refusal(file, sound.error());
  Imported imported{opened.reader->header().id, file, state.title(), state.next_seq()};
  if (opened.text) imported.notes = opened.text->notes();
  if (!sound)
    imported.notes.push_back(formatted("The rest was left out: {}.", sound.error().message));
  return imported;
}

class FileImporter final : public Importer {
 public:
  explicit FileImporter(SessionStore& store) : store_(store) {}

  Task<Result<std::vector<std::string>>> find_logs(std::string path) override {
    return offload([path = std::move(path)] { return logs_at(path); });
  }

  Task<Result<std::unique_ptr<LogReader>>> open_file(std::string file) override {
    co_return (co_await offload([&] { return open_log(file); })).transform([](Opened opened) {
      return std::move(opened.reader);
    });
  }

  Task<Result<Imported>> import_log(std::string file, bool salvages, Stop stop) override {
    auto imported = co_await offload([&] {
      return open_log(file).and_then(
          [&](const Opened& opened) { return survey(file, opened, salvages, stop); });
    });
    if (!imported) co_return imported;
    const auto existing = co_await store_.open(imported->session_id);
    imported->was_there = existing || existing.error().code != kSessionNotFound;
    if (imported->was_there) co_return imported;

    const auto reader = co_await open_file(file);
    if (!reader) co_return fail(reader.error());
    auto header = (*reader)->header();
    header.seed_length = imported->events;
    const auto copied = co_await copy_session(**reader, store_, header, imported->events, stop);
    co_return copied.and_then([&] { return imported; });
  }

 private:
  SessionStore& store_;
};

Result<std::unique_ptr<Importer>> apply(Scope& /*scope*/, Empty /*config*/, SessionStore& store) {
  return std::make_unique<FileImporter>(store);
}

}  // namespace

Plugin session_import_plugin() { return make_plugin("session-import", &apply); }

}  // namespace rein
