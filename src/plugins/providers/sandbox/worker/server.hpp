#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "io/frame_channel.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"
#include "seams/fs.hpp"
#include "seams/subprocess.hpp"

namespace rein {

/// The worker's end of protocol.hpp.
class WorkerServer {
 public:
  WorkerServer(Scope& scope, Fs& fs, Subprocess& subprocess)
      : scope_(scope), fs_(fs), subprocess_(subprocess) {}

  /// True if the parent said "close", and false if it just went.
  Task<bool> serve();
  Task<> notify(std::string notice);

 private:
  struct Run {
    explicit Run(const Stop& parent) : stop(parent) {}
    StopSource stop;
    int untaken = 0;
    std::string input;
    bool has_all_input = false;
    Condition fed;
  };

  Task<> answer(std::int64_t id, Frame request);
  Task<Result<Frame>> perform(std::int64_t id, Frame request);
  Task<Result<Frame>> use_file(std::string op, Frame request);
  Task<std::string> take_input(std::int64_t id, Stop stop);
  Task<> send_output(std::int64_t id, Stream stream, std::string_view bytes);

  Scope& scope_;
  Fs& fs_;
  Subprocess& subprocess_;
  FrameChannel channel_{File(kChannel)};
  std::map<std::int64_t, Run> runs_;
  Condition taken_;
  bool is_heard_ = true;
};

}  // namespace rein
