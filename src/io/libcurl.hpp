#pragma once

#include <curl/curl.h>

#include "base/result.hpp"

namespace rein {

#define REIN_LIBCURL_FUNCTIONS(F) \
  F(global_init)                  \
  F(easy_init)                    \
  F(easy_cleanup)                 \
  F(easy_setopt)                  \
  F(easy_getinfo)                 \
  F(easy_nextheader)              \
  F(easy_pause)                   \
  F(easy_strerror)                \
  F(slist_append)                 \
  F(slist_free_all)               \
  F(multi_init)                   \
  F(multi_cleanup)                \
  F(multi_setopt)                 \
  F(multi_add_handle) F(multi_remove_handle) F(multi_info_read) F(multi_socket_action)

/// libcurl's functions, without their `curl_` prefix.
struct Libcurl {
#define REIN_DECLARE(name) decltype(&::curl_##name) name;  // NOLINT(bugprone-macro-parentheses)
  REIN_LIBCURL_FUNCTIONS(REIN_DECLARE)
#undef REIN_DECLARE
};

/// Loads the library on the first call, from any thread. That takes several times as long as the
/// rest of rein's start, which is why it is not linked.
const Result<Libcurl>& libcurl();
/// Has another thread make that first call now.
void start_loading_libcurl();

}  // namespace rein
