#include "api/subscription.hpp"

#include "seams/tool.hpp"
#include "session/history.hpp"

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
  scope.on(kAgentStatus, [weak](Agent&) {
    if (const auto self = weak.lock()) self->changed_.notify();
  });
  scope.on(kChildCreated, [weak](Agent& child) {
    if (const auto self = weak.lock(); self && self->on_child)
      self->on_child(
          open(child.shared_from_this(), self->store_, child.session().first_seq_of_run()));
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
  for (;;) {
    auto page = co_await next_page({});
    if (!page) co_return fail(page.error());
    if (!page->events.empty() || page->is_last) co_return std::move(page->events);
  }
}

bool Subscription::is_at_rest() const { return !is_behind() && agent_->status() == Status::idle; }

Task<Result<Subscription::Page>> Subscription::next_page(Stop stop) {
  while (!closed_ && !is_behind() && !has_come_to_rest() && !stop.requested())
    co_await changed_.wait(stop);
  if (stop.requested()) co_return Page{.is_last = true};
  std::vector<Event> events;
  while (events.empty() && is_behind()) {
    if (!recent_.empty() && recent_.front().seq() <= cursor_) {
      events = std::exchange(recent_, {});
    } else {
      auto page = co_await read_stored();
      if (!page) co_return fail(page.error());
      events = std::move(*page);
    }
    std::erase_if(events, [this](const Event& event) { return event.seq() < cursor_; });
  }
  if (!events.empty()) cursor_ = events.back().seq() + 1;
  was_at_rest_ = is_at_rest();
  co_return Page{std::move(events), was_at_rest_, closed_ && !is_behind()};
}

Task<Result<std::vector<Event>>> Subscription::read_stored() {
  // It also fails once the log is closed, and then every event is there to be read.
  const auto synced = co_await agent_->session().sync();
  if (!reader_) {
    auto reader = co_await open_near(store_, session_id(), cursor_);
    if (!reader) co_return fail(reader.error());
    reader_ = std::move(*reader);
  }
  auto page = co_await reader_->next_page();
  if (!page || !page->empty()) co_return page;
  co_return fail(kStorageFailed, "The stored log ends before event {}. {}", cursor_,
                 synced ? "Was it changed from outside?" : synced.error().message);
}

}  // namespace rein
