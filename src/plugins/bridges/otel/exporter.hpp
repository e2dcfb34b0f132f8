#pragma once

#include <memory>

#include "kernel/scope.hpp"
#include "plugins/bridges/otel/names.hpp"
#include "plugins/bridges/otel/variables.hpp"

namespace rein::otel {

/// Takes spans and measurements without ever waiting, and sends them in the background. Those of a
/// signal that is off are dropped. Make it with `scope.own`.
class Exporter {
 public:
  Exporter(Scope& scope, Http& http, const Variables& variables, Duration exit_wait);
  ~Exporter();

  void add(Span span);
  void record(const Instrument& instrument, double value, const JsonObject& attributes);

 private:
  class Traces;
  class Metrics;

  std::unique_ptr<Traces> traces_;
  std::unique_ptr<Metrics> metrics_;
};

}  // namespace rein::otel
