#include "io/libcurl.hpp"

#include <dlfcn.h>

#include "io/runtime_files.hpp"

namespace rein {
namespace {

std::unexpected<Error> unusable(std::string_view cause) {
  return fail("NO_LIBCURL",
              "libcurl could not be loaded ({}). Keep the folder runtime/ beside the rein "
              "executable, or install libcurl 7.84 or later.",
              cause);
}

Result<Libcurl> load() {
  void* library = ::dlopen(runtime_file("libcurl.so.4").c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) return unusable(::dlerror());
  Libcurl curl{};
  bool complete = true;
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    complete = complete && function;
  };
#define REIN_BIND(name) bind(curl.name, "curl_" #name);
  REIN_LIBCURL_FUNCTIONS(REIN_BIND)
#undef REIN_BIND
  if (!complete) return unusable("it is too old");
  if (const auto code = curl.global_init(CURL_GLOBAL_DEFAULT)) {
    return unusable(curl.easy_strerror(code));
  }
  return curl;
}

}  // namespace

const Result<Libcurl>& libcurl() {
  static const auto kLoaded = load();
  return kLoaded;
}

}  // namespace rein
