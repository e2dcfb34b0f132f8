#include "plugins/policy/read_before_write/plugin.hpp"

#include <functional>
#include <map>

#include "seams/fs.hpp"
#include "seams/per_agent.hpp"

namespace rein {
namespace {

class ReadBeforeWrite {
 public:
  explicit ReadBeforeWrite(Scope& scope) : seen_(scope) {
    scope.on(kFileObserved, [this](const FileObserved& each) {
      seen_.of(each.agent)[each.file.path] = each.version;
    });
    scope.on(kWriteIntent, std::bind_front(&ReadBeforeWrite::require_seen, this));
    scope.on(kEditIntent, std::bind_front(&ReadBeforeWrite::require_seen, this));
  }

 private:
  Task<Result<WriteCondition>> require_seen(const FileAccess& access, Next<WriteCondition> next) {
    if (auto others = co_await std::move(next)(); !others) co_return others;
    if (access.file.kind == FileKind::absent) co_return WriteCondition{.absent = true};
    const auto& versions = seen_.of(access.agent);
    const auto version = versions.find(access.file.path);
    if (version != versions.end()) co_return WriteCondition{.version = version->second};
    co_return fail("FS_NOT_OBSERVED",
                   "{} exists and you have not read it, so it was left as it is. Read it with the "
                   "read tool, then try again.",
                   access.file.path);
  }

  PerAgent<std::map<std::string, FileVersion>> seen_;
};

Result<> apply(Scope& scope, Empty /*config*/) {
  scope.own<ReadBeforeWrite>(scope);
  return {};
}

}  // namespace

Plugin read_before_write_plugin() { return make_plugin("read-before-write", &apply); }

}  // namespace rein
