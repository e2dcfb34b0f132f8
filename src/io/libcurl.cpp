#include "io/libcurl.hpp"

#include "io/shared_library.hpp"

namespace rein {
namespace {

Result<Libcurl> load() {
  Libcurl curl{};
  const auto loaded = SharedLibrary::load("libcurl.so.4", "libcurl 7.84", [&](auto& library) {
#define REIN_BIND(name) library.bind(curl.name, "curl_" #name);
    REIN_LIBCURL_FUNCTIONS(REIN_BIND)
#undef REIN_BIND
  });
  if (!loaded) return fail(loaded.error());
  if (const auto code = curl.global_init(CURL_GLOBAL_DEFAULT)) {
    return fail("NO_LIBRARY", "libcurl could not be set up: {}.",
                std::string_view(curl.easy_strerror(code)));
  }
  return curl;
}

}  // namespace

const Result<Libcurl>& libcurl() {
  static const auto kLoaded = load();
  return kLoaded;
}

}  // namespace rein
