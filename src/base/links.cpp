#include "base/links.hpp"

#include <deque>

namespace rein {

namespace fs = std::filesystem;

std::vector<std::string> places_behind(const fs::path& path) {
  constexpr std::size_t kMostLinks = 40;
  std::vector<std::string> places;
  std::deque<fs::path> rest(std::from_range, path);
  fs::path reached;
  while (!rest.empty() && places.size() < kMostLinks) {
    const fs::path next = (reached / rest.front()).lexically_normal();
    rest.pop_front();
    std::error_code error;
    const auto target = fs::read_symlink(next, error);
    if (error) {
      reached = next;
    } else {
      places.push_back(next);
      rest.prepend_range(target);
    }
  }
  places.push_back(reached);
  return places;
}

}  // namespace rein
