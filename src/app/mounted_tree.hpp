#pragma once

#include "app/composition.hpp"

namespace rein {

/// The plugins of one command in one folder.
class MountedTree final : public Mounted {
 public:
  MountedTree(Invocation invocation, const std::string& folder);
  MountedTree(MountedTree&&) = delete;

  /// The owner must await `close`, even if this fails.
  Task<Result<>> mount();
  Task<> close() override { return tree_.close(); }

  Scope& scope() override { return *scope_; }
  const Arguments& arguments() const override { return invocation_.arguments; }
  const std::vector<std::string>& warnings() const override { return composer_->first.warnings; }
  /// Empty if the settings could not be read.
  const Composer& composer() const { return *composer_; }

 private:
  Invocation invocation_;
  Settings settings_;
  std::vector<Plugin> catalog_;
  Tree tree_;
  std::shared_ptr<Composer> composer_;
  std::shared_ptr<Scope> scope_;
};

/// For a command of `Setup::server`.
Mounter mounter_for(const Invocation& invocation);

}  // namespace rein
