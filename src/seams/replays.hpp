// The seam for getting from a log what was sent to the model, and for holding today's code to it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "async/stop.hpp"
#include "session/store.hpp"

namespace rein {

struct Difference {
  int turn = 0;
  int step = 0;
  /// Such as "the system prompt".
  std::string where;
  /// Each from a little before the first byte that differs.
  std::string recorded;
  std::string now;

  static void describe(Fields<Difference>& fields) {
    fields.required("turn", &Difference::turn);
    fields.required("step", &Difference::step);
    fields.required("where", &Difference::where);
    fields.required("recorded", &Difference::recorded);
    fields.required("now", &Difference::now);
  }
};

struct RerunReport {
  /// How many requests were as recorded.
  std::size_t matched = 0;
  std::optional<Difference> difference;

  static void describe(Fields<RerunReport>& fields) {
    fields.required("matched", &RerunReport::matched);
    fields.nullable("difference", &RerunReport::difference);
  }
};

struct RerunOptions {
  std::string cwd;
  /// If not, each call gets its recorded result and nothing is touched.
  bool runs_tools = false;
  Stop stop;
};

class Replays {
 public:
  static constexpr std::string_view kService = "replays";

  virtual ~Replays() = default;
  /// Gives `take` the body of each request, failed attempts included, as its adapter encodes it.
  virtual Task<Result<>> for_each_request(LogReader& log,
                                          std::function<Task<Result<>>(std::string)> take,
                                          Stop stop) = 0;
  /// Runs a new agent on the recorded input, with the recorded replies for a model, until one of
  /// its requests is not the recorded one. The agent's session is not kept.
  virtual Task<Result<RerunReport>> rerun(LogReader& log, RerunOptions options) = 0;
};

}  // namespace rein
