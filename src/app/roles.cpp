#include "app/roles.hpp"

#include <string_view>

#include <array>
#include "io/javascript/engine.hpp"
#include "plugins/providers/fs_local/plugin.hpp"
#include "plugins/providers/images/converter.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"
#include "plugins/providers/sandbox/worker/entry.hpp"
#include "plugins/providers/subprocess_local/keeper.hpp"
#include "plugins/providers/subprocess_local/plugin.hpp"
#include "plugins/tools/web/converter.hpp"

namespace rein {

void take_sandbox_role(int argc, char** argv) {
  const std::string_view path = argc > 0 ? argv[0] : "";
  const auto name = path.substr(path.rfind('/') + 1);
  if (name == "git" || name.starts_with("git-")) run_git_shim(argv);
  if (argc == 2 && argv[1] == std::string_view(kConvertImageCommand)) run_image_converter();
  if (argc == 2 && argv[1] == std::string_view(kConvertPageCommand)) run_page_converter();
  if (argc > 2 && argv[1] == std::string_view(kKeepCommand)) run_keeper(argv + 2);
  if (argc == 5 && argv[1] == std::string_view(kJavaScriptCommand)) run_javascript(argv + 2);
  if (argc != 3) return;
  if (argv[1] == std::string_view(kLaunchCommand)) launch_worker(argv[2]);
  if (argv[1] == std::string_view(kWorkerCommand))
    run_worker(argv[2], std::array{fs_local_plugin(), subprocess_local_plugin()});
}

}  // namespace rein
