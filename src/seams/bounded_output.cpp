#include "seams/bounded_output.hpp"

#include "base/ids.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kSpillBatch = 128U << 10U;

}  // namespace

std::string readable(std::string_view bytes) {
  return valid_utf8(replaced(bytes, std::string_view("\0", 1), kReplacementCharacter));
}

BoundedOutput::BoundedOutput(Fs& fs, Actor actor, std::string_view name, std::size_t max_bytes)
    : fs_(fs),
      actor_(std::move(actor)),
      name_(formatted("{}-{}.txt", name, random_id())),
      max_bytes_(max_bytes) {}

Task<> BoundedOutput::add(std::string_view bytes) {
  head_ += bytes.substr(0, max_bytes_ - head_.size());
  tail_ += tail_of(bytes, max_bytes_);
  if (tail_.size() > 2 * max_bytes_) tail_.erase(0, tail_.size() - max_bytes_);
  if (total_ < kMostSpilled) unspilled_ += bytes.substr(0, kMostSpilled - total_);
  total_ += bytes.size();
  if (unspilled_.size() >= kSpillBatch + max_bytes_) co_await spill();
}

Task<> BoundedOutput::spill() {
  auto bytes = std::exchange(unspilled_, {});
  if (path_ && !bytes.empty()) path_ = co_await fs_.spill(actor_, name_, std::move(bytes));
}

Task<std::string> BoundedOutput::finish() {
  auto head = readable(head_);
  if (total_ <= max_bytes_ && head.size() <= max_bytes_) co_return head;
  co_await spill();
  const auto extent = total_ > kMostSpilled ? formatted("The first {} MiB are", kMostSpilled >> 20U)
                                            : std::string("All of it is");
  const auto rest = path_ ? formatted("{} in {}: use read or grep on that file.", extent, *path_)
                          : formatted("It could not be saved. {}", path_.error().message);
  co_return formatted("{}\n[The middle of this output ({} bytes in all) is left out. {}]\n{}",
                      head_of(head, max_bytes_ / 2), total_, rest,
                      tail_of(readable(tail_), max_bytes_ / 2));
}

}  // namespace rein
