#pragma once

#include <functional>
#include <map>
#include <optional>

#include "async/event_loop.hpp"
#include "io/libcurl.hpp"

namespace rein {

/// Runs libcurl's transfers on the event loop, and keeps their connections for later ones.
class CurlMulti {
 public:
  explicit CurlMulti(const Libcurl& curl);
  CurlMulti(CurlMulti&&) = delete;
  ~CurlMulti();

  const Libcurl& curl() const { return curl_; }

  /// Starts a transfer. `on_done` must not call back into this object.
  void add(CURL* transfer, std::function<void(CURLcode)> on_done);
  void remove(CURL* transfer);

 private:
  struct Socket {
    int wanted = 0;
    std::optional<DescriptorWatch> watch;
  };

  static int on_socket(CURL* transfer, curl_socket_t socket, int wanted, void* self, void* unused);
  static int on_timer(CURLM* multi, long delay_ms, void* self);
  void arm(curl_socket_t socket);
  void act(curl_socket_t socket, int events);

  const Libcurl& curl_;
  CURLM* multi_;
  std::map<curl_socket_t, Socket> sockets_;
  std::map<CURL*, std::function<void(CURLcode)>> transfers_;
  std::optional<Timer> timer_;
};

}  // namespace rein
