// The frames between the parent and a worker.
//
// A request is {"id", "op", "params"}, and its reply {"id", "result"} or {"id", "error"}. The bytes
// of a file travel as the body. While "run" lasts, the worker sends {"id", "stream"} with output as
// the body, and the parent answers a batch with the op "taken", or sends "stop". If the op was
// "talk", which is "run" for a program with input, it also sends "input", whose empty body ends
// that. Frames with id 0 are the worker's own: first a reply that says whether it started, and
// later {"notice"}.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace rein {

inline constexpr std::string_view kSandboxFailed = "SANDBOX_UNAVAILABLE";

/// How many pieces of output one "taken" stands for. Two such batches may be on their way at once.
inline constexpr int kOutputBatch = 4;

/// For "stat", "read", "write" and "spill", each of which uses some of them.
struct FileParams {
  std::string path;
  std::uint64_t offset = 0;
  std::size_t size = 0;
  bool absent = false;
  std::optional<std::string> version;

  static void describe(Fields<FileParams>& fields) {
    fields.required("path", &FileParams::path);
    fields.optional("offset", &FileParams::offset);
    fields.optional("size", &FileParams::size);
    fields.optional("absent", &FileParams::absent);
    fields.optional("version", &FileParams::version);
  }
};

inline Json error_frame(std::int64_t id, const Error& error) {
  return JsonObject{{"id", id},
                    {"error", JsonObject{{"code", error.code}, {"message", error.message}}}};
}

}  // namespace rein
