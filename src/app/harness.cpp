#include "app/harness.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "base/terminal_text.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "loop/plugin.hpp"
#include "plugins/core/services/plugin.hpp"
#include "plugins/models/providers/plugin.hpp"
#include "plugins/providers/credentials/plugin.hpp"
#include "plugins/stores/files/plugin.hpp"
#include "seams/reloading.hpp"

namespace rein {
namespace {

void print_problem(std::string_view scope, const Error& error) {
  std::ignore =
      std::fputs(inert(formatted("rein: {}: {}\n", scope, error.message)).c_str(), stderr);
}

/// A helper that went on would run the whole program again, and start a helper of its own.
void take_role(int argc, char** argv, std::initializer_list<HelperRole> roles) {
  for (const auto role : roles) role(argc, argv);
  if (const auto* missing = role_asked_for(argc, argv)) {
    print_problem(
        "helper",
        {.message = formatted(
             "A plugin needs rein::{}. Give it to the constructor of rein::Harness.", missing)});
    std::_Exit(2);
  }
}

/// A command that closes its input must not end the program. What the program has chosen stays.
void survive_broken_pipes() {
  struct sigaction action{};
  ::sigaction(SIGPIPE, nullptr, &action);
  if (action.sa_handler == SIG_DFL) std::ignore = std::signal(SIGPIPE, [](int) {});
}

std::vector<Plugin> core_plugins() {
  return {clock_plugin(),      http_plugin(),  credentials_plugin(), jsonl_store_plugin(),
          llm_plugin(),        tools_plugin(), prompt_plugin(),      commands_plugin(),
          agent_loop_plugin(), api_plugin()};
}

}  // namespace

Harness::Harness(int argc, char** argv, std::initializer_list<HelperRole> roles)
    : tree_(Scope::root(print_problem)) {
  take_role(argc, argv, roles);
  survive_broken_pipes();
  loop_ = std::make_unique<EventLoop>();
}

Harness::~Harness() { wait(tree_.close()); }

void Harness::add_row(std::string name, JsonObject settings) {
  if (api_) throw std::logic_error("rein::Harness: add every plugin before the first call");
  const auto twins = std::ranges::count(rows_, name, &Row::name);
  rows_.push_back({.id = twins == 0 ? name : formatted("{}-{}", name, twins + 1),
                   .name = std::move(name),
                   .config = std::move(settings),
                   .origins = {{"", "rein::Harness"}}});
}

Harness& Harness::add(Plugin plugin, JsonObject settings) {
  add_row(std::string(plugin.name), std::move(settings));
  catalog_.push_back(std::move(plugin));
  return *this;
}

Harness& Harness::add_provider(const std::string& name, JsonObject settings) {
  add_row("llm-" + name, std::move(settings));
  for (auto& each : provider_plugins()) {
    if (!std::ranges::contains(catalog_, each.name, &Plugin::name))
      catalog_.push_back(std::move(each));
  }
  return *this;
}

Result<> Harness::mount() {
  const auto is_provided = [this](std::string_view service) {
    return std::ranges::contains(catalog_, service, &Plugin::provides);
  };
  const auto picked = std::ssize(rows_);
  for (auto& plugin : core_plugins()) {
    if (!is_provided(plugin.provides)) add(std::move(plugin));
  }
  // The core's listeners come first, as in a bundle.
  std::ranges::rotate(rows_, rows_.begin() + picked);
  for (const auto& plugin : catalog_) {
    const auto missing = std::ranges::find_if_not(plugin.needs, is_provided);
    if (missing != plugin.needs.end() && std::ranges::contains(rows_, plugin.name, &Row::name))
      return fail(kBadConfig,
                  R"(The plugin "{}" needs the service "{}". Add a plugin that provides it.)",
                  plugin.name, *missing);
  }
  Refresh refresh{.may_load = [](const std::string&) { return true; }};
  return tree_.mount(rows_, catalog_).and_then([&] {
    return wait(dispatch(tree_.level(), kRefresh, refresh));
  });
}

Result<Api*> Harness::api() {
  if (!api_) api_ = mount().transform([this] { return tree_.level().find<Api>(); });
  return *api_;
}

Result<RunResult> Harness::run(std::string prompt) {
  if (session_id_.empty()) {
    std::error_code error;
    const std::string folder = std::filesystem::current_path(error);
    if (error) return fail(kBadConfig, "The current folder is gone. Change to one that exists.");
    const auto session = call(CreateSession{.cwd = folder, .is_headless = true});
    if (!session) return fail(session.error());
    session_id_ = session->session_id;
  }
  return call(SendPrompt{.session_id = session_id_, .text = std::move(prompt)})
      .and_then([this](const auto&) { return call(AwaitIdle{session_id_}); });
}

}  // namespace rein
