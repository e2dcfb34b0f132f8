#include "io/curl_multi.hpp"

namespace rein {

CurlMulti::CurlMulti(const Libcurl& curl) : curl_(curl), multi_(curl.multi_init()) {
  curl_.multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, &on_socket);
  curl_.multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_.multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, &on_timer);
  curl_.multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

CurlMulti::~CurlMulti() {
  sockets_.clear();
  curl_.multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, nullptr);
  curl_.multi_cleanup(multi_);
}

void CurlMulti::add(CURL* transfer, std::function<void(CURLcode)> on_done) {
  transfers_.emplace(transfer, std::move(on_done));
  curl_.multi_add_handle(multi_, transfer);
  act(CURL_SOCKET_TIMEOUT, 0);
}

void CurlMulti::remove(CURL* transfer) {
  if (transfers_.erase(transfer) > 0) curl_.multi_remove_handle(multi_, transfer);
}

int CurlMulti::on_socket(CURL* /*transfer*/, curl_socket_t socket, int wanted, void* self,
                         void* /*unused*/) {
  auto& multi = *static_cast<CurlMulti*>(self);
  if (wanted == CURL_POLL_REMOVE) {
    multi.sockets_.erase(socket);
    return 0;
  }
  auto& entry = multi.sockets_[socket];
  entry.wanted = wanted;
  if (!entry.watch) {
    entry.watch.emplace(socket, [&multi, socket](Readiness readiness) {
      multi.act(socket, readiness == Readiness::readable ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
      multi.arm(socket);
    });
  }
  multi.arm(socket);
  return 0;
}

int CurlMulti::on_timer(CURLM* /*multi*/, long delay_ms, void* self) {
  auto& multi = *static_cast<CurlMulti*>(self);
  multi.timer_.reset();
  if (delay_ms >= 0) {
    multi.timer_.emplace(Duration(delay_ms), [&multi] { multi.act(CURL_SOCKET_TIMEOUT, 0); });
  }
  return 0;
}

void CurlMulti::arm(curl_socket_t socket) {
  const auto found = sockets_.find(socket);
  if (found == sockets_.end()) return;
  auto& [wanted, watch] = found->second;
  if (wanted & CURL_POLL_IN) watch.value().arm(Readiness::readable);
  if (wanted & CURL_POLL_OUT) watch.value().arm(Readiness::writable);
}

void CurlMulti::act(curl_socket_t socket, int events) {
  int count = 0;
  curl_.multi_socket_action(multi_, socket, events, &count);
  while (const auto* message = curl_.multi_info_read(multi_, &count)) {
    if (message->msg == CURLMSG_DONE) transfers_.at(message->easy_handle)(message->data.result);
  }
}

}  // namespace rein
