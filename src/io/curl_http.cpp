#include "io/curl_http.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "async/condition.hpp"
#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "io/curl_multi.hpp"
#include "io/url.hpp"

namespace rein {
namespace {

/// With this much unread, the transfer pauses and the server is held back by TCP.
constexpr std::size_t kMostBuffered = 256U << 10U;
constexpr long kReceiveSize = 64L << 10;
constexpr long kSendSize = 256L << 10;

/// A relocated libcurl looks where it was built, so the system's bundle is named outright.
std::string certificate_file() {
  if (auto named = environment_variable("SSL_CERT_FILE")) return std::move(*named);
  constexpr std::array kBundles{"/etc/ssl/certs/ca-certificates.crt",
                                "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                "/etc/ssl/cert.pem"};
  const auto* found =
      std::ranges::find_if(kBundles, [](auto* path) { return ::access(path, R_OK) == 0; });
  return found == kBundles.end() ? kBundles.front() : *found;
}

std::unexpected<Error> transfer_error(CURLcode code, std::string_view detail) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return fail("TLS",
                  "The server's certificate could not be verified: {}. To trust a private "
                  "authority, point SSL_CERT_FILE at its certificate.",
                  detail);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
      return fail(kBadConfig, "The address is not an http or https URL: {}.", detail);
    default:
      return fail(kTransport, "The connection failed: {}.", detail);
  }
}

class Transfer final : public HttpResponse {
 public:
  Transfer(CurlMulti& multi, HttpRequest request, File socket)
      : multi_(multi),
        curl_(multi.curl()),
        easy_(curl_.easy_init()),
        request_(std::move(request)),
        socket_(std::move(socket)) {}
  Transfer(Transfer&&) = delete;
  ~Transfer() override {
    multi_.remove(easy_);
    curl_.easy_cleanup(easy_);
    curl_.slist_free_all(headers_);
    curl_.slist_free_all(connect_to_);
  }

  void start(Duration connect_timeout, const std::string& certificates) {
    for (const auto& [name, value] : request_.headers) {
      headers_ = curl_.slist_append(headers_, formatted("{}: {}", name, value).c_str());
    }
    headers_ = curl_.slist_append(headers_, "Expect:");  // Saves a round trip on a large body.
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_USERAGENT, "rein/" REIN_VERSION);
    if (request_.method == "POST" || !request_.body.empty()) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (request_.is_direct) set(CURLOPT_NOPROXY, "*");
    if (request_.connect) use_only_own_socket();
    if (request_.takes_compression) set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.time_limit.count()));
    set(CURLOPT_CAINFO, certificates.c_str());
    if (const auto folder = environment_variable("SSL_CERT_DIR"))
      set(CURLOPT_CAPATH, folder->c_str());
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(connect_timeout.count()));
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Or a cancel would wait for a name look-up.
    set(CURLOPT_BUFFERSIZE, kReceiveSize);
    set(CURLOPT_UPLOAD_BUFFERSIZE, kSendSize);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_WRITEFUNCTION, &on_data);
    set(CURLOPT_WRITEDATA, this);
    multi_.add(easy_, [this](CURLcode code) {
      ended_ = code;
      changed_.notify();
    });
  }

  /// Succeeds when there is body to read, or a clean end.
  Task<Result<>> wait(Stop stop) {
    co_await changed_.until([this] { return ended_ || !unread_.empty(); }, stop);
    if (stop.requested()) co_return fail(kAborted, "The request was cancelled.");
    const auto code = ended_.value_or(CURLE_OK);
    if (!unread_.empty() || code == CURLE_OK) co_return {};
    co_return transfer_error(code, detail_.front() ? detail_.data() : curl_.easy_strerror(code));
  }

  int status() const override {
    long code = 0;
    curl_.easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  HttpHeaders headers() const override {
    HttpHeaders all;
    const auto next = [this](curl_header* last) {
      return curl_.easy_nextheader(easy_, CURLH_HEADER, -1, last);
    };
    for (auto* each = next(nullptr); each; each = next(each))
      all.emplace_back(lowered(each->name), each->value);
    return all;
  }

  Task<Result<std::string>> read(Stop stop) override {
    if (paused_) co_await yield();  // Resuming delivers at once, and must not starve the loop.
    if (const auto arrived = co_await wait(std::move(stop)); !arrived)
      co_return fail(arrived.error());
    auto bytes = std::exchange(unread_, {});
    if (std::exchange(paused_, false)) curl_.easy_pause(easy_, CURLPAUSE_CONT);
    co_return bytes;
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_.easy_setopt(easy_, option, value);
  }

  void use_only_own_socket() {
    // This address is never connected to. It keeps libcurl from looking the name up again.
    connect_to_ = curl_.slist_append(nullptr, "::127.0.0.1:");
    set(CURLOPT_CONNECT_TO, connect_to_);
    set(CURLOPT_NOPROXY, "*");
    set(CURLOPT_FRESH_CONNECT, 1L);
    set(CURLOPT_FORBID_REUSE, 1L);
    set(CURLOPT_OPENSOCKETFUNCTION, &give_socket);
    set(CURLOPT_OPENSOCKETDATA, this);
    set(
        CURLOPT_SOCKOPTFUNCTION,
        +[](void*, curl_socket_t, curlsocktype) { return CURL_SOCKOPT_ALREADY_CONNECTED; });
  }

  /// A second call gets `CURL_SOCKET_BAD`.
  static curl_socket_t give_socket(void* self, curlsocktype /*type*/, curl_sockaddr* /*address*/) {
    const auto socket = std::exchange(static_cast<Transfer*>(self)->socket_, {});
    return ::fcntl(socket.descriptor(), F_DUPFD_CLOEXEC, 0);
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.paused_ = transfer.unread_.size() >= kMostBuffered;
    if (transfer.paused_) return CURL_WRITEFUNC_PAUSE;
    transfer.unread_.append(data, size);
    transfer.changed_.notify();
    return size;
  }

  CurlMulti& multi_;
  const Libcurl& curl_;
  CURL* easy_;
  HttpRequest request_;
  File socket_;
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::string unread_;
  bool paused_ = false;
  std::optional<CURLcode> ended_;
  Condition changed_;
};

class CurlHttp final : public Http {
 public:
  explicit CurlHttp(Duration connect_timeout) : connect_timeout_(connect_timeout) {}

  Task<Result<std::unique_ptr<HttpResponse>>> send(HttpRequest request, Stop stop) override {
    for (const auto& [name, value] : request.headers) {
      if (std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
        co_return fail(kBadConfig, "The value for the {} header has a control character in it.",
                       name);
      }
    }
    if (!multi_) {
      const auto loaded = co_await offload([] { return libcurl(); });
      if (!loaded) co_return fail(loaded.error());
      if (!multi_) multi_.emplace(*libcurl());
    }
    auto socket = request.connect ? co_await own_socket(request, stop) : File();
    if (!socket) co_return fail(socket.error());
    auto transfer = std::make_unique<Transfer>(*multi_, std::move(request), std::move(*socket));
    transfer->start(connect_timeout_, certificates_);
    if (const auto began = co_await transfer->wait(std::move(stop)); !began)
      co_return fail(began.error());
    co_return std::move(transfer);
  }

 private:
  static Task<Result<File>> own_socket(const HttpRequest& request, Stop stop) {
    const auto url = Url::parse_now(request.url);
    if (!url) co_return fail(url.error());
    co_return co_await request.connect(url->authority, url->is_tls, std::move(stop));
  }

  Duration connect_timeout_;
  std::string certificates_ = certificate_file();
  std::optional<CurlMulti> multi_;
};

}  // namespace

std::unique_ptr<Http> make_curl_http(Duration connect_timeout) {
  return std::make_unique<CurlHttp>(connect_timeout);
}

}  // namespace rein
