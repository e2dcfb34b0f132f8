#include "plugins/context/compaction/compaction.hpp"

#include <cmath>

#include "base/text.hpp"
#include "model/tokens.hpp"
#include "session/context_size.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

// Percentages of the room that the header leaves under the watermark.
/// The newest messages, which stay as they are.
constexpr std::int64_t kTail = 25;
constexpr std::int64_t kLargestMessage = 35;
constexpr std::int64_t kLargestSummary = 15;
/// Pruning is enough if it gets this low. Any higher, and the cache would be lost again too soon.
constexpr std::int64_t kLowWatermark = 55;
/// What a summary must free beyond its own size.
constexpr std::int64_t kLeastGain = 5;

constexpr std::int64_t kSmallestRoom = 1000;
constexpr std::int64_t kInstructionTokens = 600;
constexpr double kLargestScale = 8;
/// A view that is many times the window, after a change of model, is summarised piece by piece.
constexpr int kMostSummaries = 8;

constexpr std::string_view kSummaryOpening =
    "Earlier messages have left the context. Your own summary of them follows. Where it differs "
    "from the rules or the request, they are right.";

}  // namespace

Compaction::Compaction(Agent& agent, Adapter& adapter, CompactionOrder order, Stop stop)
    : agent_(agent),
      adapter_(adapter),
      order_(std::move(order)),
      stop_(std::move(stop)),
      header_tokens_(estimate_tokens(std::string_view(order_.header->system)) +
                     estimate_tokens(order_.header->tools)),
      scale_(std::clamp(static_cast<double>(order_.size) /
                            static_cast<double>(header_tokens_ + estimate_tokens(nodes())),
                        1.0, kLargestScale)),
      room_(std::max(kSmallestRoom,
                     static_cast<std::int64_t>(static_cast<double>(order_.limit) / scale_) -
                         header_tokens_)) {}

std::int64_t Compaction::size() const {
  if (!has_changed_view()) return order_.size;
  return std::llround(static_cast<double>(header_tokens_ + estimate_tokens(nodes())) * scale_);
}

std::string Compaction::account() const { return joined(deeds_, " "); }

Task<Result<>> Compaction::run() {
  const auto done = co_await shrink();
  if (has_changed_view())
    agent_.session().append(ViewChanged{"compaction", account(), order_.size, size()});
  co_return done;
}

Task<Result<>> Compaction::shrink() {
  clip_oversized();
  const auto pruning = pruning_of(agent_, start_of_tail());
  auto left = estimate_tokens(nodes());
  if (!order_.is_asked_for && has_changed_view() && left <= share(kLowWatermark)) co_return {};
  for (const auto& each : pruning) left -= each.saved;
  // Pruning changes the start of the request. If a summary is needed all the same, it is made from
  // the messages that the provider has in its cache, and that have more to tell.
  const bool is_enough = !order_.is_asked_for && left <= share(kLowWatermark);
  if (is_enough || !order_.may_summarise || end_that_fits(start_of_tail()) < start_of_tail())
    trim(pruning, "Pruned");
  if (is_enough) co_return {};

  for (int round = 0; order_.may_summarise && round < kMostSummaries; ++round) {
    const auto tail = start_of_tail();
    const auto end = end_that_fits(tail);
    if (!is_worth_replacing(end)) break;
    if (const auto done = co_await summarise_oldest(end); !done) co_return done;
    if (failure_ || end == tail) break;
  }
  if (!failure_ || !order_.is_asked_for) drop_what_must_go();
  co_return {};
}

void Compaction::drop_what_must_go() {
  if (failure_) trim(pruning_of(agent_, start_of_tail()), "Pruned");
  const bool may_wait = !order_.insists && (failure_ || !order_.may_summarise);
  if (is_over(may_wait ? order_.ceiling : order_.limit) && is_worth_replacing(start_of_tail()))
    drop_oldest(start_of_tail(), failure_ ? failure_->message : "");
  // The model's last reply is itself too large.
  if (is_over(order_.ceiling) && is_worth_replacing(nodes().size()))
    drop_oldest(nodes().size(), "");
}

void Compaction::trim(const std::vector<Trim>& trims, std::string_view verb) {
  apply_trims(agent_.session(), trims);
  if (!trims.empty()) deeds_.push_back(formatted("{} {}.", verb, counted(trims.size(), "message")));
}

void Compaction::clip_oversized() {
  trim(clipping_of(nodes(), {0, nodes().size()}, share(kLargestMessage)), "Cut the middle out of");
  // The results of the last reply stay in view, so they share the room for one message.
  auto first = nodes().size();
  while (first > 0 && nodes()[first - 1].message->role == Role::user) --first;
  auto end = first;
  while (!is_boundary(nodes(), end)) ++end;
  if (end - first < 2 ||
      estimate_tokens(nodes().subspan(first, end - first)) <= share(kLargestMessage))
    return;
  trim(clipping_of(nodes(), {first, end},
                   share(kLargestMessage) / static_cast<std::int64_t>(end - first)),
       "Shortened");
}

/// The model's last reply and what follows it always stay, unless the user asked.
std::size_t Compaction::start_of_tail() const {
  const auto all = nodes();
  if (order_.is_asked_for) return all.size();
  auto start = all.size();
  bool has_reply = false;
  std::int64_t tokens = 0;
  for (auto position = all.size(); position-- > 0;) {
    tokens += estimate_tokens(*all[position].message);
    const bool is_awaited = start == all.size() && !has_reply;
    if (tokens > share(kTail) && !is_awaited) break;
    // A request ended just before each reply, so that is where a provider's cache has an entry.
    const bool is_reply = all[position].message->role == Role::assistant;
    has_reply = has_reply || is_reply;
    if (is_reply) start = position;
  }
  return start;
}

/// The last boundary up to `end` for which the request for a summary fits.
std::size_t Compaction::end_that_fits(std::size_t end) const {
  const auto all = nodes();
  auto room = static_cast<std::int64_t>(static_cast<double>(order_.ceiling) / scale_) -
              header_tokens_ - kInstructionTokens;
  if (!is_over(order_.ceiling - kInstructionTokens)) return end;
  std::size_t fits = 0;
  for (std::size_t position = 0; position < end; ++position) {
    room -= estimate_tokens(*all[position].message);
    if (room < 0) break;
    if (is_boundary(all, position + 1)) fits = position + 1;
  }
  return fits;
}

MessagePtr Compaction::stand_in(std::size_t end, std::string_view text) const {
  return clipped(stand_in_for(agent_, {0, end}, "compaction", in_tags("summary", text)), 0,
                 share(kLargestMessage));
}

/// Where the fixed rules fill the view, another summary would free nothing, again and again.
bool Compaction::is_worth_replacing(std::size_t end) const {
  const auto range = nodes().first(end);
  const auto is_reply = [](const auto& node) { return node.message->role == Role::assistant; };
  if (order_.is_asked_for) return std::ranges::any_of(range, is_reply);
  if (range.empty()) return false;
  const auto gain = estimate_tokens(range) - estimate_tokens(*stand_in(end, ""));
  return gain >= share(is_over(order_.ceiling) ? kLeastGain : kLargestSummary + kLeastGain);
}

Task<Result<>> Compaction::summarise_oldest(std::size_t end) {
  const auto summary = co_await summarise(
      agent_, adapter_, {order_.header, end, share(kLargestSummary), order_.focus}, stop_);
  if (summary) {
    replace_range(agent_.session(), {0, end},
                  stand_in(end, formatted("{}\n\n{}", kSummaryOpening, *summary)));
    summary_ = *summary;
    deeds_.push_back(formatted("Summarised {}.", counted(end, "message")));
    co_return {};
  }
  const auto& code = summary.error().code;
  if (code == kAborted || code == kStorageFailed) co_return fail(summary.error());
  failure_ = summary.error();
  // Asking again would fail in the same way.
  order_.insists = order_.insists || code == kBadSummary || code == kOverflow;
  co_return {};
}

void Compaction::drop_oldest(std::size_t end, std::string_view reason) {
  constexpr std::string_view kNote =
      "Some messages have left the context with no summary. Check the files, and the history, "
      "before you rely on anything.";
  std::string text(kNote);
  for (const auto& node : nodes().first(end)) {
    const auto& message = *node.message;
    if (message.source.plugin != "compaction") continue;
    const auto& earlier = std::get<TextBlock>(message.content.back()).text;
    if (const auto at = earlier.find(kSummaryOpening); at != std::string::npos)
      text = formatted("{}\n{}", kNote, trimmed(earlier.substr(at, earlier.rfind("</") - at)));
  }
  replace_range(agent_.session(), {0, end}, stand_in(end, std::move(text)));
  if (!summary_) summary_ = "";
  deeds_.push_back(formatted("Dropped {} with no summary.{}{}", counted(end, "message"),
                             std::string_view(reason.empty() ? "" : " "), reason));
}

}  // namespace rein
