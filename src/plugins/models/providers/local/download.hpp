// The cache of models from Hugging Face.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "io/http.hpp"
#include "seams/preparation.hpp"

namespace rein {

using ProgressSink = std::function<void(const Preparation&)>;

struct HubFile {
  /// OWNER/NAME.
  std::string repository;
  std::string path;

  /// Reads OWNER/NAME/PATH. Nothing if a part is missing, or could lead out of the cache.
  static std::optional<HubFile> parse(std::string_view name);
};

struct ModelHub {
  Http& http;
  std::string url;
  /// May be empty. It goes to `url` alone, and not to where that redirects.
  std::string token;
};

/// Makes `target` exist, whole and with the checksum that the hub names. What an earlier attempt
/// left is not fetched again. A broken connection is `kTransport`.
Task<Result<>> download(ModelHub hub, HubFile file, std::filesystem::path target, ProgressSink show,
                        Stop stop);

}  // namespace rein
