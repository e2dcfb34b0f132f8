#include "plugins/models/providers/local/download.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/hash2/sha2.hpp>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/paths.hpp"
#include "base/quantities.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRedirects = 10;
constexpr std::size_t kPieceSize = 4U << 20U;
constexpr Duration kLongestSilence = std::chrono::minutes(2);
constexpr Duration kLockInterval{250};
constexpr std::string_view kFailed = "DOWNLOAD";

std::string origin_of(const std::string& url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

class Download {
 public:
  Download(ModelHub hub, const HubFile& file, fs::path target, ProgressSink show, Stop stop)
      : hub_(std::move(hub)),
        url_(formatted("{}/{}/resolve/main/{}", hub_.url, file.repository, file.path)),
        target_(std::move(target)),
        show_(std::move(show)),
        stop_(std::move(stop)) {}

  Task<Result<>> run() {
    const auto lock = co_await take_turn();
    if (!lock) co_return fail(lock.error());
    if (fs::exists(target_)) co_return {};
    auto done = co_await look_up();
    if (done) done = co_await open_part();
    if (done && had_ < size_) done = co_await fetch_rest();
    if (done) done = co_await offload([this] { return install(); });
    co_return done;
  }

 private:
  using Response = std::unique_ptr<HttpResponse>;

  std::unexpected<Error> disk_error(int number) const {
    return fail(kFailed, "{} could not be written: {}. Mend that, and the download goes on.",
                target_.string(), errno_text(number));
  }

  std::unexpected<Error> broken(const Error& error) const {
    if (error.code != kAborted || stop_.requested()) return fail(error);
    return fail(kTransport, "The download stalled.");
  }

  void show(std::string_view verb) const {
    show_({formatted("{} {}", verb, target_.filename().string()), had_, size_});
  }

  /// Another rein may be fetching the same file.
  Task<Result<File>> take_turn() const {
    auto folder = make_private_folders(target_.parent_path()).and_then([&] {
      return File::open(target_.parent_path(), O_RDONLY | O_DIRECTORY);
    });
    if (!folder) co_return disk_error(folder.error());
    while (::flock(folder->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      show("Waiting for another download of");
      if (!co_await sleep(kLockInterval, stop_)) co_return fail(kAborted, "It was cancelled.");
    }
    co_return std::move(*folder);
  }

  /// Follows redirects, up to a response that has `final_header`.
  Task<Result<Response>> request(std::string method, HttpHeaders headers,
                                 std::string final_header) {
    auto url = url_;
    for (int hops = 0; hops < kMostRedirects; ++hops) {
      HttpRequest request{method, url, headers};
      if (!hub_.token.empty() && origin_of(url) == origin_of(hub_.url))
        request.headers.emplace_back("Authorization", "Bearer " + hub_.token);
      auto response =
          co_await hub_.http.send(std::move(request), Deadline(kLongestSilence, stop_).stop());
      if (!response) co_return broken(response.error());
      const auto status = (*response)->status();
      if (status >= 400) {
        const bool may_pass = status >= 500 || status == 429;
        co_return fail(may_pass ? kTransport : kFailed, "{} answered {}. {}", url_, status,
                       std::string_view(may_pass ? "Run again later."
                                                 : "Check the model's name. A gated one needs "
                                                   "HF_TOKEN."));
      }
      const auto next = (*response)->header("location");
      if (status < 300 || !next || (*response)->header(final_header)) co_return response;
      url = next->starts_with('/') ? origin_of(url) + *next : *next;
    }
    co_return fail(kFailed, "{} redirects without end.", url_);
  }

  /// The hub gives a large file's SHA-256 as its ETag.
  Task<Result<>> look_up() {
    const auto response = co_await request("HEAD", {}, "x-linked-etag");
    if (!response) co_return fail(response.error());
    const auto either = [&](const char* linked, const char* own) {
      return (*response)->header(linked).value_or((*response)->header(own).value_or(""));
    };
    checksum_ = replaced(replaced(either("x-linked-etag", "etag"), "W/", ""), "\"", "");
    size_ = from_json<std::int64_t>(Json(either("x-linked-size", "content-length"))).value_or(0);
    if (size_ > 0 && checksum_.size() == 64 &&
        checksum_.find_first_not_of("0123456789abcdef") == std::string::npos)
      co_return {};
    co_return fail(kFailed, "{} comes with no size and checksum, so it is no model.", url_);
  }

  /// Named by its checksum, so that it is never continued with another version's bytes.
  fs::path part_path() const { return formatted("{}.{}.part", target_.string(), checksum_); }

  Task<Result<>> open_part() {
    auto opened = File::open(part_path(), O_RDWR | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    if (!opened) co_return disk_error(opened.error());
    part_ = std::move(*opened);
    for (;;) {
      if (stop_.requested()) co_return fail(kAborted, "It was cancelled.");
      const auto piece = co_await offload([this]() -> Result<std::string> {
        auto bytes = part_.read(kPieceSize);
        if (!bytes) return disk_error(bytes.error());
        hash_.update(bytes->data(), bytes->size());
        return std::move(*bytes);
      });
      if (!piece) co_return fail(piece.error());
      if (piece->empty()) break;
      had_ += std::ssize(*piece);
      show("Checking the start of");
    }
    const auto room = static_cast<std::int64_t>(fs::space(target_.parent_path()).available);
    if (room >= size_ - had_) co_return {};
    co_return fail(kFailed, "{} needs {} more, and the disk has {} free.", target_.string(),
                   size_text(size_ - had_), size_text(room));
  }

  Task<Result<>> fetch_rest() {
    const HttpHeaders range{{"Range", formatted("bytes={}-", had_)}};
    const auto response = co_await request("GET", range, "content-range");
    if (!response) co_return fail(response.error());
    if ((*response)->status() != 206) {
      if (::ftruncate(part_.descriptor(), 0) != 0) co_return disk_error(errno);
      had_ = 0;
      hash_ = {};
    }
    while (had_ < size_) {
      show("Downloading");
      const auto bytes = co_await (*response)->read(Deadline(kLongestSilence, stop_).stop());
      if (!bytes) co_return broken(bytes.error());
      if (bytes->empty()) co_return fail(kTransport, "The download broke off.");
      const auto kept = co_await offload([&]() -> Result<> {
        hash_.update(bytes->data(), bytes->size());
        const auto written = part_.write(*bytes);
        return written ? Result<>() : disk_error(written.error());
      });
      if (!kept) co_return kept;
      had_ += std::ssize(*bytes);
    }
    co_return {};
  }

  Result<> install() {
    if (to_string(hash_.result()) != checksum_) {
      fs::remove(part_path());
      return fail(kFailed, "What came from {} does not match its checksum. Run again.", url_);
    }
    const auto moved = part_.sync().and_then(
        [&] { return checked(::rename(part_path().c_str(), target_.c_str())); });
    return moved ? Result<>() : disk_error(moved.error());
  }

  ModelHub hub_;
  std::string url_;
  fs::path target_;
  ProgressSink show_;
  Stop stop_;
  std::string checksum_;
  std::int64_t size_ = 0;
  std::int64_t had_ = 0;
  File part_;
  boost::hash2::sha2_256 hash_;
};

}  // namespace

std::optional<HubFile> HubFile::parse(std::string_view name) {
  const auto is_plain = [](std::string_view part) {
    return !part.empty() && !part.starts_with('.') &&
           std::ranges::all_of(part, [](unsigned char c) {
             return std::isalnum(c) || std::string_view("._-+").contains(static_cast<char>(c));
           });
  };
  const auto parts = split(name, '/');
  if (parts.size() < 3 || !std::ranges::all_of(parts, is_plain)) return std::nullopt;
  const auto end = parts[0].size() + 1 + parts[1].size();
  return HubFile{std::string(name.substr(0, end)), std::string(name.substr(end + 1))};
}

Task<Result<>> download(ModelHub hub, HubFile file, fs::path target, ProgressSink show, Stop stop) {
  co_return co_await Download(std::move(hub), file, std::move(target), std::move(show),
                              std::move(stop))
      .run();
}

}  // namespace rein
