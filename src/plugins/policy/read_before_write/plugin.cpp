#include "plugins/policy/read_before_write/plugin.hpp"

#include <functional>
#include <map>

#include "seams/fs.hpp"
#include "seams/per_agent.hpp"

namespace rein {
namespace {

/// The version of a file that the model last saw.
struct FileSeen {
  static constexpr std::string_view kType = "fs/seen";
  static constexpr bool kIgnorable = true;
  /// The file's path.
  std::string state_key;
  FileVersion version;

  static void describe(Fields<FileSeen>& fields) {
    fields.required("stateKey", &FileSeen::state_key);
    fields.required("version", &FileSeen::version);
  }
};

class ReadBeforeWrite {
 public:
  explicit ReadBeforeWrite(Scope& scope) : seen_(scope) {
    scope.on(kAgentCreated, [this](Agent& agent) {
      for (auto& seen : agent.session().state().facts<FileSeen>())
        seen_.of(agent)[seen.state_key] = std::move(seen.version);
    });
    scope.on(kFileObserved, [this](const FileObserved& each) {
      if (std::exchange(seen_.of(each.agent)[each.file.path], each.version) != each.version)
        unlogged_[each.agent.session().id()].push_back({each.file.path, each.version});
    });
    // Not before the result: a crash until then means that the model never saw the file.
    project<ToolResult>(scope, [this](Session& session, const ToolResult&) {
      if (auto node = unlogged_.extract(session.id())) {
        for (auto& seen : node.mapped()) session.append(std::move(seen));
      }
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
  /// By session.
  std::map<std::string, std::vector<FileSeen>> unlogged_;
};

Result<> apply(Scope& scope, Empty /*config*/) {
  scope.own<ReadBeforeWrite>(scope);
  return {};
}

}  // namespace

Plugin read_before_write_plugin() { return make_plugin("read-before-write", &apply); }

}  // namespace rein
