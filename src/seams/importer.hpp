// The seam for bringing logs in from files.
#pragma once

#include <string>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "session/store.hpp"

namespace rein {

struct Imported {
  std::string session_id;
  std::string file;
  std::string title;
  Seq events = 0;
  /// The store has a session of that id, so nothing was done.
  bool was_there = false;
  /// What was cut or changed on the way, as sentences.
  std::vector<std::string> notes;

  static void describe(Fields<Imported>& fields) {
    fields.required("sessionId", &Imported::session_id);
    fields.required("file", &Imported::file);
    fields.required("title", &Imported::title);
    fields.required("events", &Imported::events);
    fields.optional("wasThere", &Imported::was_there);
    fields.optional("notes", &Imported::notes);
  }
};

class Importer {
 public:
  static constexpr std::string_view kService = "importer";

  virtual ~Importer() = default;
  /// A file itself, or the logs at any depth in a folder.
  virtual Task<Result<std::vector<std::string>>> find_logs(std::string path) = 0;
  /// Reads it as it would be imported, and stores nothing.
  virtual Task<Result<std::unique_ptr<LogReader>>> open_file(std::string file) = 0;
  /// Never changes the file. One that is damaged is refused, unless `salvages` is set.
  virtual Task<Result<Imported>> import_log(std::string file, bool salvages, Stop stop) = 0;
};

}  // namespace rein
