#pragma once

#include <string>
#include <vector>

#include "plugins/context/compaction/summary.hpp"
#include "plugins/context/compaction/trim.hpp"

namespace rein {

struct CompactionOrder {
  /// That of the next request.
  std::shared_ptr<const RequestHeader> header;
  /// In the provider's tokens: the size of the view now, the watermark, and the most that any
  /// request may have.
  std::int64_t size = 0;
  std::int64_t limit = 0;
  std::int64_t ceiling = 0;
  /// The user asked for it, so there is a summary however little is in view.
  bool is_asked_for = false;
  std::string focus;
  /// False if the budget cannot pay for a summary, or the provider keeps refusing it.
  bool may_summarise = true;
  /// Whether, with no summary to be had, messages leave even though the request would fit.
  bool insists = false;
};

/// One go at bringing the view well under its watermark, by the gentlest means that does it.
class Compaction {
 public:
  Compaction(Agent& agent, Adapter& adapter, CompactionOrder order, Stop stop);

  /// Logs the changes, if there are any. It fails only if it is cancelled, or the log fails.
  Task<Result<>> run();

  bool has_changed_view() const { return !deeds_.empty(); }
  /// In the provider's tokens.
  std::int64_t size() const;
  /// Why the provider gave no summary, if it was asked and failed. It may later.
  const std::optional<Error>& failure() const { return failure_; }
  /// What stands for the messages that have left, if any have. Empty if nothing does.
  const std::optional<std::string>& summary() const { return summary_; }
  /// A sentence or two on what was done.
  std::string account() const;

 private:
  std::span<const Surface::Node> nodes() const { return agent_.session().surface().nodes(); }
  /// That percentage of the room under the watermark, in estimated tokens.
  std::int64_t share(std::int64_t percent) const { return room_ * percent / 100; }
  bool is_over(std::int64_t provider_tokens) const { return size() > provider_tokens; }

  Task<Result<>> shrink();
  void clip_oversized();
  void drop_what_must_go();
  void trim(const std::vector<Trim>& trims, std::string_view verb);
  std::size_t start_of_tail() const;
  std::size_t end_that_fits(std::size_t end) const;
  MessagePtr stand_in(std::size_t end, std::string_view text) const;
  bool is_worth_replacing(std::size_t end) const;
  Task<Result<>> summarise_oldest(std::size_t end);
  void drop_oldest(std::size_t end, std::string_view reason);

  Agent& agent_;
  Adapter& adapter_;
  CompactionOrder order_;
  Stop stop_;
  std::int64_t header_tokens_;
  /// The provider's tokens for each estimated one, where the estimate has proved too low.
  double scale_;
  std::int64_t room_;
  std::vector<std::string> deeds_;
  std::optional<std::string> summary_;
  std::optional<Error> failure_;
};

}  // namespace rein
