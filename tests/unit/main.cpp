#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <tuple>
#include "app/roles.hpp"

namespace {

/// A test that waits for something that never comes ends the run, and does not hang it.
struct HangGuard final : testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    ::alarm(std::getenv("REIN_THOROUGH") ? 1200 : 120);
  }
};

}  // namespace

int main(int argc, char** argv) {
  rein::take_sandbox_role(argc, argv);
  std::ignore = std::signal(SIGPIPE, [](int) {});
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new HangGuard);
  return RUN_ALL_TESTS();
}
