#pragma once

#include <curl/curl.h>

#include "base/result.hpp"
#include "io/shared_library.hpp"

namespace rein {

#define REIN_LIBCURL_FUNCTIONS(F) \
  F(curl_, global_init)           \
  F(curl_, easy_init)             \
  F(curl_, easy_cleanup)          \
  F(curl_, easy_setopt)           \
  F(curl_, easy_getinfo)          \
  F(curl_, easy_nextheader)       \
  F(curl_, easy_pause)            \
  F(curl_, easy_strerror)         \
  F(curl_, free)                  \
  F(curl_, url)                   \
  F(curl_, url_cleanup)           \
  F(curl_, url_get)               \
  F(curl_, url_set)               \
  F(curl_, url_strerror)          \
  F(curl_, slist_append)          \
  F(curl_, slist_free_all)        \
  F(curl_, multi_init)            \
  F(curl_, multi_cleanup)         \
  F(curl_, multi_setopt)          \
  F(curl_, multi_add_handle)      \
  F(curl_, multi_remove_handle) F(curl_, multi_info_read) F(curl_, multi_socket_action)

REIN_FUNCTION_TABLE(Libcurl, REIN_LIBCURL_FUNCTIONS);

/// Loads the library on the first call, from any thread. That takes several times as long as the
/// rest of rein's start, which is why it is not linked.
const Result<Libcurl>& libcurl();
/// Has another thread make that first call now.
void start_loading_libcurl();

}  // namespace rein
