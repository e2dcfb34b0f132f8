#include "plugins/bridges/otel/exporter.hpp"

#include <deque>

#include "plugins/bridges/otel/channel.hpp"
#include "plugins/bridges/otel/otlp.hpp"

namespace rein::otel {

class Exporter::Traces final : public Backlog {
 public:
  Traces(Scope& scope, Http& http, const Variables& variables, Duration exit_wait)
      : scope_(scope),
        variables_(variables),
        channel_(scope, http, variables.traces.value(), *this, exit_wait) {}

  void add(Span span) {
    if (queue_.size() >= variables_.most_queued || bytes_ >= kMostQueuedBytes) {
      if (!std::exchange(has_dropped_, true))
        scope_.report({.message = "Spans are being dropped, since the collector does not keep up. "
                                  "OTEL_BSP_MAX_QUEUE_SIZE sets how many may wait."});
      return;
    }
    bytes_ += span.bytes();
    queue_.push_back(std::move(span));
    channel_.wake();
  }

  bool is_empty() const override { return queue_.empty(); }
  bool has_full_batch() const override {
    return queue_.size() >= variables_.most_in_batch || bytes_ >= kBatchBytes;
  }

  std::move_only_function<JsonObject()> take() override {
    std::vector<Span> batch;
    const auto before = bytes_;
    while (!queue_.empty() && batch.size() < variables_.most_in_batch &&
           before - bytes_ < kBatchBytes) {
      bytes_ -= queue_.front().bytes();
      batch.push_back(std::move(queue_.front()));
      queue_.pop_front();
    }
    return [this, batch = std::move(batch)] { return traces_request(variables_.resource, batch); };
  }

 private:
  // Content makes spans large, and collectors limit the size of a request.
  static constexpr std::size_t kMostQueuedBytes = 32U << 20U;
  static constexpr std::size_t kBatchBytes = 1U << 20U;

  Scope& scope_;
  const Variables variables_;
  std::deque<Span> queue_;
  std::size_t bytes_ = 0;
  bool has_dropped_ = false;
  Channel channel_;
};

class Exporter::Metrics final : public Backlog {
 public:
  Metrics(Scope& scope, Http& http, const Variables& variables, Duration exit_wait)
      : resource_(variables.resource),
        meter_(variables.has_delta_metrics),
        channel_(scope, http, variables.metrics.value(), *this, exit_wait) {}

  void record(const Instrument& instrument, double value, const JsonObject& attributes) {
    meter_.record(instrument, value, attributes);
    channel_.wake();
  }

  bool is_empty() const override { return !meter_.has_news(); }
  bool has_full_batch() const override { return false; }
  std::move_only_function<JsonObject()> take() override {
    return [this, readings = meter_.collect()] { return metrics_request(resource_, readings); };
  }

 private:
  const JsonObject resource_;
  Meter meter_;
  Channel channel_;
};

Exporter::Exporter(Scope& scope, Http& http, const Variables& variables, Duration exit_wait) {
  if (variables.traces) traces_ = std::make_unique<Traces>(scope, http, variables, exit_wait);
  if (variables.metrics) metrics_ = std::make_unique<Metrics>(scope, http, variables, exit_wait);
}

Exporter::~Exporter() = default;

void Exporter::add(Span span) {
  if (traces_ && span.context.is_sampled) traces_->add(std::move(span));
}

void Exporter::record(const Instrument& instrument, double value, const JsonObject& attributes) {
  if (metrics_) metrics_->record(instrument, value, attributes);
}

}  // namespace rein::otel
