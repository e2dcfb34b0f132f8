#include "support/memory_store.hpp"

namespace rein::testing {
namespace {

class MemoryWriter final : public LogWriter {
 public:
  MemoryWriter(MemoryDisk& disk, SessionHeader header) : disk_(disk), header_(std::move(header)) {}

  Task<Result<>> write(std::vector<Event> batch) override {
    co_await yield();
    co_await disk_.changed.until([this] { return !disk_.is_stalled; });
    if (disk_.writes_left && (*disk_.writes_left)-- == 0)
      co_return fail(kStorageFailed, "The disk is full.");
    auto& log = disk_.logs[header_.id];
    log.header = header_;
    log.events.append_range(batch);
    co_return {};
  }

 private:
  MemoryDisk& disk_;
  SessionHeader header_;
};

class MemoryReader final : public LogReader {
 public:
  explicit MemoryReader(const MemoryDisk::Log& log) : log_(log) {}

  const SessionHeader& header() const override { return log_.header; }

  Task<Result<std::vector<Event>>> next_page() override {
    std::vector<Event> page;
    while (next_ < log_.events.size() && page.size() < 1000) page.push_back(log_.events[next_++]);
    co_return page;
  }

 private:
  const MemoryDisk::Log& log_;
  std::size_t next_ = 0;
};

class MemoryStore final : public SessionStore {
 public:
  explicit MemoryStore(MemoryDisk& disk) : disk_(disk) {}

  std::unique_ptr<LogWriter> create(SessionHeader header) override {
    return std::make_unique<MemoryWriter>(disk_, std::move(header));
  }

  Task<Result<std::unique_ptr<LogReader>>> open(std::string id) override {
    if (!disk_.logs.contains(id)) co_return fail("SESSION_NOT_FOUND", "No session {}.", id);
    co_return std::make_unique<MemoryReader>(disk_.logs.at(id));
  }

 private:
  MemoryDisk& disk_;
};

}  // namespace

Plugin memory_store_plugin(MemoryDisk& disk) {
  return make_plugin("session-store-memory",
                     [&disk](Scope&, Empty) -> Result<std::unique_ptr<SessionStore>> {
                       return std::make_unique<MemoryStore>(disk);
                     });
}

}  // namespace rein::testing
