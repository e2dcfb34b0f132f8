#include "app/mounted_tree.hpp"

#include "app/catalog.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"

namespace rein {
namespace {

void report_plugin_error(std::string_view scope, const Error& error) {
  report({error.code, formatted("{}: {}", scope, error.message)});
}

Task<Result<std::unique_ptr<Mounted>>> mount_for(Invocation invocation, std::string folder,
                                                 SessionFlags more) {
  for (const auto& [flag, value] : more.flags) invocation.add(flag, value);
  invocation.rows = std::move(more.rows);
  auto tree = std::make_unique<MountedTree>(std::move(invocation), folder);
  const auto mounted = co_await tree->mount();
  if (mounted) co_return std::move(tree);
  co_await tree->close();
  co_return fail(mounted.error());
}

}  // namespace

MountedTree::MountedTree(Invocation invocation, const std::string& folder)
    : invocation_(std::move(invocation)),
      settings_(invocation_, folder),
      catalog_(built_in_plugins()),
      tree_(Scope::root(report_plugin_error)),
      composer_(std::make_shared<Composer>(tree_, catalog_, Composition{},
                                           std::bind_front(&Settings::compose, &settings_))) {}

Task<Result<>> MountedTree::mount() {
  auto composition = settings_.compose();
  if (!composition) co_return fail(composition.error());
  const auto& rows = (composer_->first = std::move(*composition)).rows;
  for (const auto& warning : warnings()) tell(warning);
  const auto& command = invocation_.command;
  auto services = command.needs;
  services.append_range(command.uses);
  auto& root = tree_.level();
  auto mounted = command.setup >= Setup::agent
                     ? tree_.mount(rows, catalog_)
                     : tree_.mount(rows_providing(services, rows, catalog_), catalog_);
  if (mounted) mounted = root.provide(Composer::kService, composer_);
  Refresh refresh{.may_load = [](const std::string&) { return true; }};
  if (mounted) mounted = co_await dispatch(root, kRefresh, refresh);
  if (!mounted) co_return mounted;
  for (const auto service : command.needs) {
    if (!root.offers(service))
      co_return fail(
          kBadConfig,
          "This command needs the service \"{}\", and no row provides it. See rein config dump.",
          service);
  }
  scope_ = root.attach("command");
  co_return {};
}

Mounter mounter_for(const Invocation& invocation) {
  return {options_of({.setup = Setup::agent}), std::bind_front(mount_for, invocation)};
}

}  // namespace rein
