#include "session/write_queue.hpp"

namespace rein {
namespace {

constexpr Duration kBatchWindow{200};
constexpr std::size_t kLargeBatch = 2048;

}  // namespace

void WriteQueue::push(Event event) {
  ++pushed_;
  if (!health_) return;
  pending_.push_back(std::move(event));
  if (pending_.size() >= kLargeBatch) {
    start_writing();
  } else if (!window_) {
    window_.emplace(kBatchWindow, [this] { start_writing(); });
  }
}

void WriteQueue::start_writing() {
  window_.reset();
  due_ = pushed_;
  if (!std::exchange(writing_, true)) tasks_.spawn(write_all());
}

Task<> WriteQueue::write_all() {
  while (health_ && written_ < due_) {
    const auto count = pending_.size();
    health_ = co_await guarded([this] { return writer_->write(std::exchange(pending_, {})); });
    if (health_) written_ += count;
    changed_.notify();
  }
  writing_ = false;
}

Task<Result<>> WriteQueue::sync() {
  const auto wanted = pushed_;
  if (health_ && written_ < wanted) start_writing();
  co_await changed_.until([&] { return !health_ || written_ >= wanted; });
  co_return health_;
}

Task<> WriteQueue::room() {
  co_await changed_.until([this] { return !health_ || pending_.size() < kLargeBatch; });
}

Task<Result<>> WriteQueue::close() {
  while (health_ && written_ < pushed_) std::ignore = co_await sync();
  auto result = health_;
  if (health_) health_ = fail(kStorageFailed, "The session is closed.");
  window_.reset();
  co_await tasks_.drain();
  writer_.reset();
  co_return result;
}

}  // namespace rein
