#include "app/helper_roles.hpp"

#include <array>
#include <string_view>

#include "io/javascript/engine.hpp"
#include "plugins/providers/fs_local/plugin.hpp"
#include "plugins/providers/images/converter.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"
#include "plugins/providers/sandbox/worker/entry.hpp"
#include "plugins/providers/subprocess_local/keeper.hpp"
#include "plugins/providers/subprocess_local/plugin.hpp"
#include "plugins/tools/web/converter.hpp"

namespace rein {
namespace {

std::string_view command_in(int argc, char** argv) { return argc > 1 ? argv[1] : ""; }

}  // namespace

void sandbox_role(int argc, char** argv) {
  const std::string_view path = argc > 0 ? argv[0] : "";
  const auto name = path.substr(path.rfind('/') + 1);
  if (name == "git" || name.starts_with("git-")) run_git_shim(argv);
  if (argc != 3) return;
  if (command_in(argc, argv) == kLaunchCommand) launch_worker(argv[2]);
  if (command_in(argc, argv) == kWorkerCommand)
    run_worker(argv[2], std::array{fs_local_plugin(), subprocess_local_plugin()});
}

void keeper_role(int argc, char** argv) {
  if (argc > 2 && command_in(argc, argv) == kKeepCommand) run_keeper(argv + 2);
}

void javascript_role(int argc, char** argv) {
  if (argc == 5 && command_in(argc, argv) == kJavaScriptCommand) run_javascript(argv + 2);
}

void image_role(int argc, char** argv) {
  if (argc == 2 && command_in(argc, argv) == kConvertImageCommand) run_image_converter();
}

void page_role(int argc, char** argv) {
  if (argc == 2 && command_in(argc, argv) == kConvertPageCommand) run_page_converter();
}

const char* role_asked_for(int argc, char** argv) {
  const auto command = command_in(argc, argv);
  if (command == kLaunchCommand || command == kWorkerCommand) return "sandbox_role";
  if (command == kKeepCommand) return "keeper_role";
  if (command == kJavaScriptCommand) return "javascript_role";
  if (command == kConvertImageCommand) return "image_role";
  return command == kConvertPageCommand ? "page_role" : nullptr;
}

}  // namespace rein
