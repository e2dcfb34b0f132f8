#include "app/roles.hpp"

#include <string_view>

#include "app/catalog.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"
#include "plugins/providers/sandbox/worker/entry.hpp"

namespace rein {

void take_sandbox_role(int argc, char** argv) {
  const std::string_view name = argc > 0 ? argv[0] : "";
  if (name == "git" || name.ends_with("/git")) run_git_shim(argv);
  if (argc != 3) return;
  if (argv[1] == std::string_view(kLaunchCommand)) launch_worker(argv[2]);
  if (argv[1] == std::string_view(kWorkerCommand)) run_worker(argv[2], built_in_plugins());
}

}  // namespace rein
