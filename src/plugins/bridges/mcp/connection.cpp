#include "plugins/bridges/mcp/connection.hpp"

#include <set>

#include "async/clock.hpp"
#include "base/utf8.hpp"
#include "plugins/bridges/mcp/wire/web.hpp"
#include "seams/tool.hpp"

namespace rein::mcp {
namespace {

constexpr std::array kLegacyVersions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr int kUnsupportedVersion = -32'022;
/// An older program may say nothing at all to a method that it does not know.
constexpr Duration kProbeLimit = std::chrono::seconds(3);
constexpr std::size_t kMostPages = 1000;
constexpr std::size_t kMostItems = 10'000;
constexpr int kMostInputRounds = 16;
constexpr std::size_t kMostQuestions = 8;
constexpr int kMostListens = 10;
constexpr Duration kFirstPause{500};
constexpr Duration kLongestPause = std::chrono::seconds(30);

JsonObject client_info() { return {{"name", "rein"}, {"version", REIN_VERSION}}; }

Result<Json> result_of(Answer answer) {
  if (!answer) return fail(answer.error());
  if (*answer) return std::move(**answer);
  const auto& [code, message, data] = answer->error();
  return fail(code == RpcError::kInvalidParams ? kInvalidArguments : kServerError,
              "It answered with error {}: {}{}", code, abridged_by_words(message, 4000),
              data.is_null() ? "" : ' ' + abridged_by_words(json_text(data), 1000));
}

/// Whether a server of the other era might have caused it.
bool hints_at_other_era(const Error& error) {
  return error.code == kServerError || error.code == kInvalidArguments || error.code == kRefused ||
         error.code == kBroken || error.code == kAborted || error.code == kUnwell;
}

bool names_modern_version(const Json& versions) {
  return versions.is_array() && std::ranges::contains(versions.get_array(), Json(kModernVersion));
}

std::string number_text(const Json& number) {
  return formatted("{:g}", from_json<double>(number).value_or(0));
}

}  // namespace

/// The clock of one watched request.
class Connection::Patience {
 public:
  Patience(Connection& connection, Watch watch, const Stop& stop)
      : connection_(connection),
        watch_(std::move(watch)),
        source_(stop),
        limit_(watch_.limit, [this] { give_up("went on for", watch_.limit, "longestCall"); }) {
    if (connection_.watched_.empty()) connection_.attention_ = std::make_shared<StopSource>();
    connection_.watched_[token_] = this;
    renew();
  }
  Patience(Patience&&) = delete;
  ~Patience() {
    connection_.watched_.erase(token_);
    if (connection_.watched_.empty())
      connection_.attention_->request({.kind = StopCause::kDisposed});
  }

  void renew() {
    quiet_.emplace(watch_.quiet_limit, [this] {
      if (connection_.questions_ == 0) give_up("was silent for", watch_.quiet_limit, "callTimeout");
    });
  }

  void take_progress(const Json& params) {
    renew();
    const auto& total = member(params, "total");
    const auto line = formatted("{}{} {}", number_text(member(params, "progress")),
                                total.is_number() ? '/' + number_text(total) : "",
                                abridged_by_words(text_of(member(params, "message")), 500));
    if (watch_.on_progress) watch_.on_progress(trimmed(line));
  }

  std::int64_t token() const { return token_; }
  Stop stop() const { return source_.stop(); }
  /// Set once it has run out.
  const std::optional<Error>& overdue() const { return overdue_; }

 private:
  void give_up(std::string_view what, Duration limit, std::string_view setting) {
    overdue_ =
        fail("MCP_TIMEOUT",
             "It {} {}, and was told to stop. What it has done is not known. The limit is {} "
             "in the row mcp.",
             what, duration_text(limit), setting)
            .error();
    source_.request({.kind = StopCause::kTimeout});
  }

  Connection& connection_;
  Watch watch_;
  StopSource source_;
  Timer limit_;
  std::optional<Timer> quiet_;
  std::int64_t token_ = ++connection_.last_token_;
  std::optional<Error> overdue_;
};

void Connection::dial() {
  transport_ =
      client_.dial({.on_request = std::bind_front(&Connection::answer, this),
                    .on_notification = std::bind_front(&Connection::take_notification, this)});
}

Task<Result<>> Connection::open(Era likely, Stop stop) {
  Result<> opened;
  {
    const Deadline probe(kProbeLimit, stop);
    opened =
        co_await greet(likely, likely == Era::modern && client_.is_program ? probe.stop() : stop);
  }
  if (opened || stop.requested() || !hints_at_other_era(opened.error())) co_return opened;
  auto other = co_await greet(likely == Era::modern ? Era::legacy : Era::modern, stop);
  if (other || stop.requested() || !hints_at_other_era(other.error())) co_return other;
  // It may be modern, and have been slow to start.
  if (opened.error().code == kAborted && is_open() && co_await greet(likely, stop)) co_return {};
  co_return likely == Era::legacy ? opened : other;
}

Task<Result<>> Connection::greet(Era era, Stop stop) {
  // Some older servers exit at a method that they do not know.
  if (transport_ && !transport_->is_open()) co_await transport_->close();
  if (!is_open()) dial();
  era_ = era;
  transport_->use_version(era == Era::modern ? kModernVersion : "");
  co_return co_await (era == Era::modern ? discover(std::move(stop)) : initialize(std::move(stop)));
}

Task<Result<>> Connection::discover(Stop stop) {
  auto answer = co_await call({"server/discover"}, stop);
  if (answer && !*answer && answer->error().code == kUnsupportedVersion &&
      names_modern_version(member(answer->error().data, "supported")))
    answer = co_await call({"server/discover"}, stop);
  auto greeting = result_of(std::move(answer));
  if (!greeting) co_return fail(greeting.error());
  if (!names_modern_version(member(*greeting, "supportedVersions")))
    co_return fail(kServerError, "It does not speak {}.", kModernVersion);
  greeting_ = std::move(*greeting);
  JsonObject wanted;
  for (const std::string list : {"tools", "prompts"}) {
    if (member(capability(list), "listChanged") == true) wanted[list + "ListChanged"] = true;
  }
  if (!wanted.empty()) listening_.spawn(listen(std::move(wanted)));
  co_return {};
}

Task<Result<>> Connection::initialize(Stop stop) {
  auto greeting = result_of(co_await call({"initialize",
                                           {{"protocolVersion", kLegacyVersions.front()},
                                            {"capabilities", capabilities()},
                                            {"clientInfo", client_info()}}},
                                          stop));
  if (!greeting) co_return fail(greeting.error());
  const std::string version(text_of(member(*greeting, "protocolVersion")));
  if (!std::ranges::contains(kLegacyVersions, version)) {
    co_return fail(kServerError, "It speaks the revision \"{}\" of MCP, and rein knows {} to {}.",
                   abridged(version, 40), std::string_view(kLegacyVersions.back()), kModernVersion);
  }
  greeting_ = std::move(*greeting);
  transport_->use_version(version);
  co_return co_await transport_->confirm(std::move(stop));
}

Task<> Connection::listen(JsonObject wanted) {
  const auto stop = closing_.stop();
  for (int failures = 0; failures < kMostListens && is_open(); ++failures) {
    const auto began = std::chrono::steady_clock::now();
    const auto ended = co_await call({"subscriptions/listen", {{"notifications", wanted}}}, stop);
    if (ended && !*ended) break;
    if (std::chrono::steady_clock::now() - began > kLongestPause) failures = 0;
    if (!co_await sleep(std::min(kFirstPause * (1 << failures), kLongestPause), stop)) break;
    // A change may have gone unheard meanwhile.
    if (client_.on_list_change) client_.on_list_change();
  }
}

Task<> Connection::close() {
  closing_.request({.kind = StopCause::kDisposed});
  co_await listening_.drain();
  if (transport_) co_await transport_->close();
}

JsonObject Connection::capabilities() const {
  JsonObject all{{"elicitation", JsonObject{{"form", JsonObject()}, {"url", JsonObject()}}}};
  if (!client_.root.empty()) all["roots"] = JsonObject();
  return all;
}

Task<Answer> Connection::call(Request request, Stop stop) {
  if (era_ == Era::modern) {
    auto& meta = request.params["_meta"];
    member_to_change(meta, "io.modelcontextprotocol/protocolVersion") = kModernVersion;
    member_to_change(meta, "io.modelcontextprotocol/clientCapabilities") = capabilities();
    member_to_change(meta, "io.modelcontextprotocol/clientInfo") = client_info();
  }
  return transport_->call(std::move(request), std::move(stop));
}

/// A modern server asks by answering, and the request is then made again with what it wanted.
Task<Result<Json>> Connection::call_with_input(Request request, Stop stop) {
  for (int round = 0; round < kMostInputRounds; ++round) {
    const auto result = result_of(co_await call(request, stop));
    if (!result || member(*result, "resultType") != "input_required") co_return result;
    request.params.erase("inputResponses");
    request.params.erase("requestState");
    if (const auto& state = member(*result, "requestState"); !state.is_null())
      request.params["requestState"] = state;
    const auto* wanted = member(*result, "inputRequests").if_object();
    if (!wanted) continue;
    for (const auto& [key, each] : *wanted) {
      const std::string method(text_of(member(each, "method")));
      auto input = co_await answer(method, member(each, "params"), stop);
      if (!input)
        co_return fail(kServerError, "It needs {}, which rein does not offer.",
                       abridged(method, 80));
      member_to_change(request.params["inputResponses"], key) = std::move(*input);
    }
  }
  co_return fail(kServerError, "It asked for more input {} times, and was given up on.",
                 kMostInputRounds);
}

Task<Result<Json>> Connection::request(Request request, Watch watch, Stop stop) {
  Patience patience(*this, std::move(watch), stop);
  member_to_change(request.params["_meta"], "progressToken") = patience.token();
  auto result = co_await call_with_input(std::move(request), patience.stop());
  if (!result && patience.overdue()) co_return fail(patience.overdue().value());
  co_return result;
}

Task<Result<JsonArray>> Connection::list(std::string method, std::string key, Stop stop) {
  JsonArray items;
  JsonObject params;
  std::set<std::string> cursors;
  std::size_t bytes = 0;
  while (cursors.size() < kMostPages && items.size() <= kMostItems && bytes <= kLargestMessage) {
    const auto page = co_await call_with_input({method, params}, stop);
    if (!page) co_return fail(page.error());
    bytes += json_text(*page).size();
    if (const auto* more = member(*page, key).if_array())
      items.insert(items.end(), more->begin(), more->end());
    const auto& cursor = member(*page, "nextCursor");
    if (cursor.is_null() || !cursors.insert(json_text(cursor)).second) co_return items;
    params["cursor"] = cursor;
  }
  co_return fail("MCP_TOO_LARGE", "Its answer to {} has over {} items, or no end.", method,
                 kMostItems);
}

Task<RpcResult> Connection::answer(std::string method, Json params, Stop stop) {
  if (method == "ping") co_return JsonObject();
  if (method == "elicitation/create") co_return co_await elicit(std::move(params), std::move(stop));
  if (method != "roots/list" || client_.root.empty()) co_return unknown_method(method);
  const JsonObject root{{"uri", "file://" + replaced(percent_encoded(client_.root), "%2F", "/")}};
  co_return JsonObject{{"roots", JsonArray(1, root)}};
}

/// A server may ask only while it works on something that it was asked for.
Task<Json> Connection::elicit(Json params, Stop stop) {
  if (watched_.empty() || questions_ >= kMostQuestions || !client_.elicit)
    co_return JsonObject{{"action", "cancel"}};
  const auto attention = attention_;
  const EitherStop either(stop, attention->stop());
  ++questions_;
  auto outcome = co_await client_.elicit(std::move(params), either.stop());
  --questions_;
  for (auto* patience : std::views::values(watched_)) patience->renew();
  co_return outcome;
}

void Connection::take_notification(std::string_view method, const Json& params) {
  if (method == "notifications/progress") {
    const auto found = watched_.find(integer_of(member(params, "progressToken")).value_or(0));
    if (found != watched_.end()) found->second->take_progress(params);
  } else if (method == "notifications/tools/list_changed" ||
             method == "notifications/prompts/list_changed") {
    if (client_.on_list_change) client_.on_list_change();
  }
}

}  // namespace rein::mcp
