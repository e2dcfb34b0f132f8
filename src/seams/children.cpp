#include "seams/children.hpp"

#include "seams/view.hpp"

namespace rein {

std::string briefed(std::string_view task) {
  return in_tags("note",
                 "You are a subagent. Another agent gave you the task that follows, and gets only "
                 "your last "
                 "message, so put all that it needs there. Do that task and nothing else.")
      .append(task);
}

}  // namespace rein
