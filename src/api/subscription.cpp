#include "api/subscription.hpp"

#include "seams/tool.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostRecent = 8192;

}  // namespace

std::shared_ptr<Subscription> Subscription::open(std::shared_ptr<Agent> agent, SessionStore& store,
                                                 Seq from) {
  auto& scope = agent->scope();
  auto subscription = std::make_shared<Subscription>(std::move(agent), store, from);
  const std::weak_ptr weak = subscription;
  scope.on(kSessionEvent, [weak](const Logged& logged) {
    if (const auto self = weak.lock()) self->hear(logged.event);
  });
  scope.on(kToolOutput, [weak](std::string_view bytes) {
    if (const auto self = weak.lock(); self && self->on_output) self->on_output(bytes);
  });
  scope.defer([weak] {
    if (const auto self = weak.lock()) {
      self->closed_ = true;
      self->changed_.notify();
    }
  });
  return subscription;
}

void Subscription::hear(const Event& event) {
  if (recent_.size() >= kMostRecent) recent_.clear();
  recent_.push_back(event);
  changed_.notify();
}

Task<Result<std::vector<Event>>> Subscription::next() {
  const auto is_behind = [this] { return cursor_ < agent_->session().next_seq(); };
  co_await changed_.until([&] { return closed_ || is_behind(); });
  std::vector<Event> events;
  while (events.empty() && is_behind()) {
    if (!recent_.empty() && recent_.front().seq() <= cursor_) {
      events = std::exchange(recent_, {});
    } else {
      auto page = co_await read_stored();
      if (!page) co_return page;
      events = std::move(*page);
    }
    std::erase_if(events, [this](const Event& event) { return event.seq() < cursor_; });
  }
  if (!events.empty()) cursor_ = events.back().seq() + 1;
  co_return events;
}

Task<Result<std::vector<Event>>> Subscription::read_stored() {
  // It also fails once the log is closed, and then every event is there to be read.
  const auto synced = co_await agent_->session().sync();
  if (!reader_) {
    auto reader = co_await store_.open(agent_->session().id());
    if (!reader) co_return fail(reader.error());
    // The checkpoint saves reading all of a long log, if it is not past the cursor.
    const auto checkpoint = co_await (*reader)->skip_to_checkpoint();
    if (checkpoint && checkpoint->next_seq() > cursor_)
      reader = co_await store_.open(agent_->session().id());
    if (!reader) co_return fail(reader.error());
    reader_ = std::move(*reader);
  }
  auto page = co_await reader_->next_page();
  if (!page || !page->empty()) co_return page;
  co_return fail(kStorageFailed, "The stored log ends before event {}. {}", cursor_,
                 synced ? "Was it changed from outside?" : synced.error().message);
}

}  // namespace rein
