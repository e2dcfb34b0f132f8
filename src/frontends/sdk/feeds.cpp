#include "frontends/sdk/feeds.hpp"

#include "base/utf8.hpp"

namespace rein::sdk {
namespace {

constexpr std::size_t kMostFeeds = 16'384;
/// Live output is dropped for a client that is this far behind.
constexpr std::size_t kMostUnsentForOutput = 1U << 20U;

/// Takes all of `bytes` but a last character whose end is yet to come.
std::string take_whole_characters(std::string& bytes) {
  const auto last = bytes.empty() ? 0 : head_of(bytes, bytes.size() - 1).size();
  const bool is_cut = !bytes.empty() && static_cast<unsigned char>(bytes[last]) >= 0xC2 &&
                      !is_utf8(std::string_view(bytes).substr(last));
  auto rest = is_cut ? bytes.substr(last) : "";
  bytes.resize(bytes.size() - rest.size());
  return std::exchange(bytes, std::move(rest));
}

/// More than a turn's start, for those who subscribe after that.
bool shows_work(const Event& event) {
  return std::ranges::contains(std::array{TurnStart::kType, StepStart::kType, TurnEnd::kType},
                               event.type());
}

}  // namespace

Result<Subscribe::Reply> Feeds::open(const Subscribe& params) {
  if (feeds_.size() >= kMostFeeds)
    return fail("TOO_MANY_SUBSCRIPTIONS", "There are {} subscriptions. End some.", kMostFeeds);
  auto root = api_.subscribe(params.session_id, params.from.value_or(Subscription::kNow));
  if (!root) return fail(root.error());
  const auto feed = std::make_shared<Feed>();
  feed->params = params;
  feed->id = ++last_id_;
  feed->root = std::move(*root);
  feeds_[feed->id] = feed;
  adopt(*feed, *feed->root);
  tasks_.spawn(follow_root(feed));
  return Subscribe::Reply{feed->id};
}

void Feeds::close(std::int64_t subscription) {
  if (const auto found = feeds_.find(subscription); found != feeds_.end())
    found->second->stop.request({.kind = StopCause::kUser});
}

void Feeds::notify(const Feed& feed, std::string_view method, JsonObject params) {
  params["subscription"] = feed.id;
  if (!feed.stop.stop().requested()) peer_.notify(method, std::move(params));
}

void Feeds::adopt(Feed& feed, Subscription& parent) {
  if (feed.params.has_chunks) {
    parent.on_output = [this, &feed, id = parent.session_id(),
                        held = std::string()](std::string_view bytes) mutable {
      const auto text = take_whole_characters(held.append(bytes));
      if (!text.empty() && peer_.unsent_bytes() < kMostUnsentForOutput)
        notify(feed, "session.output", {{"sessionId", id}, {"text", text}});
    };
  }
  if (!feed.params.has_subagents) return;
  parent.on_child = [this, &feed, id = parent.session_id()](std::shared_ptr<Subscription> child) {
    if (!feeds_.contains(feed.id)) return;
    notify(feed, "subagent.started",
           {{"parentSessionId", id}, {"childSessionId", child->session_id()}});
    adopt(feed, *child);
    feed.children.insert(child.get());
    tasks_.spawn(follow_child(feeds_.at(feed.id), id, std::move(child)));
  };
}

Task<Result<>> Feeds::follow(Feed& feed, Subscription& subscription,
                             std::function<void(const Event&)> watch) {
  const auto stop = feed.stop.stop();
  const auto& id = subscription.session_id();
  const bool is_root = &subscription == feed.root.get();
  for (bool is_running = false; co_await peer_.room(stop);) {
    const auto page = co_await subscription.next_page(stop);
    if (!page) co_return fail(page.error());
    feed.is_passing_on |= is_root;
    for (const auto& event : page->events) {
      if (shows_work(event) && !std::exchange(is_running, true))
        notify(feed, "session.status", {{"sessionId", id}, {"status", "running"}});
      if (watch) watch(event);
      if (!feed.params.has_chunks && event.type() == AssistantChunk::kType) continue;
      JsonObject params{{"sessionId", id}};
      params["event"] = event.json();
      notify(feed, "session.event", std::move(params));
    }
    if (is_root && page->is_at_rest)
      co_await feed.changed.until(
          [&] { return std::ranges::none_of(feed.children, &Subscription::is_closed); }, stop);
    // A message that came meanwhile must not be taken for done.
    if (page->is_at_rest && (page->is_last || !subscription.is_behind()) &&
        std::exchange(is_running, false))
      notify(feed, "session.status", {{"sessionId", id}, {"status", "idle"}});
    feed.is_passing_on &= !is_root;
    feed.changed.notify();
    if (page->is_last) break;
  }
  co_return {};
}

Task<> Feeds::follow_root(std::shared_ptr<Feed> feed) {
  const auto followed = co_await guarded([&] { return follow(*feed, *feed->root, {}); });
  JsonObject params{{"sessionId", feed->params.session_id}};
  if (!followed) params["error"] = followed.error().message;
  if (followed)
    co_await feed->changed.until([&] { return feed->children.empty(); }, feed->stop.stop());
  notify(*feed, "session.closed", std::move(params));
  feed->stop.request({.kind = StopCause::kDisposed});
  feeds_.erase(feed->id);
  feed->changed.notify();
}

Task<> Feeds::follow_child(std::shared_ptr<Feed> feed, std::string parent_id,
                           std::shared_ptr<Subscription> child) {
  auto end = EndKind::aborted;
  MessagePtr last_words;
  std::ignore = co_await guarded([&] {
    return follow(*feed, *child, [&](const Event& event) {
      if (const auto ended = event.as<TurnEnd>()) end = ended->reason.kind;
      if (const auto reply = event.as<AssistantMessage>()) last_words = reply->message;
    });
  });
  JsonObject params{{"provider", "rein"},
                    {"agentId", child->session_id()},
                    {"parentSessionId", parent_id},
                    {"childSessionId", child->session_id()},
                    {"status", end == EndKind::completed ? "ok" : "error"},
                    {"stopReason", name_of(end)}};
  if (last_words) params["lastAssistantMessage"] = to_json(last_words->content);
  notify(*feed, "subagent.finished", std::move(params));
  feed->children.erase(child.get());
  feed->changed.notify();
}

Task<> Feeds::caught_up(std::string session_id, Stop stop) {
  std::vector<std::pair<std::shared_ptr<Feed>, Seq>> awaited;
  for (const auto& feed : std::views::values(feeds_)) {
    if (feed->params.session_id == session_id) awaited.emplace_back(feed, feed->root->end());
  }
  for (const auto& [feed, end] : awaited) {
    co_await feed->changed.until(
        [&] {
          return !feeds_.contains(feed->id) ||
                 (feed->root->cursor() >= end && !feed->is_passing_on &&
                  !feed->root->has_come_to_rest());
        },
        stop);
  }
}

JsonObject Feeds::schema() {
  const Json text = Codec<std::string>::schema();
  const Json number = Codec<std::int64_t>::schema();
  const auto object = [](JsonObject required, const JsonObject& optional = {}) {
    JsonArray names;
    for (const auto& each : required) names.emplace_back(each.key());
    required.insert(optional.begin(), optional.end());
    return JsonObject{
        {"type", "object"}, {"properties", std::move(required)}, {"required", std::move(names)}};
  };
  const auto entry = [&](const char* about, JsonObject required, const JsonObject& optional = {}) {
    required["subscription"] = number;
    return JsonObject{{"description", about}, {"params", object(std::move(required), optional)}};
  };
  const auto event = object({{"type", text},
                             {"seq", number},
                             {"time", number},
                             {"data", JsonObject{{"type", "object"}}}});
  return {{"session.event",
           entry("An event of the log, in order.", {{"sessionId", text}, {"event", event}})},
          {"session.status", entry("The agent has begun to work, or has come to rest.",
                                   {{"sessionId", text}, {"status", Codec<Status>::schema()}})},
          {"session.output", entry("What a running command writes. Some may be left out.",
                                   {{"sessionId", text}, {"text", text}})},
          {"session.closed",
           entry("The last of a subscription.", {{"sessionId", text}}, {{"error", text}})},
          {"subagent.started", entry("Before any event of the subagent.",
                                     {{"parentSessionId", text}, {"childSessionId", text}})},
          {"subagent.finished",
           entry("After its last.",
                 {{"parentSessionId", text},
                  {"childSessionId", text},
                  {"agentId", text},
                  {"provider", text},
                  {"status", choice_schema(std::array{"ok", "error"})},
                  {"stopReason", Codec<EndKind>::schema()}},
                 {{"lastAssistantMessage", Codec<std::vector<Block>>::schema()}})}};
}

void Subscribe::Reply::describe(Fields<Reply>& fields) {
  fields.required("subscription", &Reply::subscription);
}

void Subscribe::describe(Fields<Subscribe>& fields) {
  fields.required("sessionId", &Subscribe::session_id);
  fields.optional("from", &Subscribe::from, "The seq of the first event. By default, the next.")
      .at_least(0);
  fields.optional("chunks", &Subscribe::has_chunks,
                  "False leaves out assistant/chunk and live output.");
  fields.optional("subagents", &Subscribe::has_subagents,
                  "Whether those that start from now on are followed too.");
}

void Unsubscribe::describe(Fields<Unsubscribe>& fields) {
  fields.required<std::int64_t>("subscription", &Unsubscribe::subscription);
}

}  // namespace rein::sdk
