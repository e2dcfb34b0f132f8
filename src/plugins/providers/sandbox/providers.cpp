#include "plugins/providers/sandbox/providers.hpp"

#include "base/paths.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

template <class T>
Result<T> parsed(const Result<Frame>& reply) {
  return reply.transform([](const Frame& frame) { return from_json<T>(frame.head).value(); });
}

class SandboxedFs final : public Fs {
 public:
  explicit SandboxedFs(FindBox find_box) : find_box_(std::move(find_box)) {}

  Task<Result<FileStat>> stat(Actor actor, std::string path) override {
    auto file = parsed<FileStat>(co_await call(actor, "stat", {.path = path}));
    const bool is_there = file && (file->kind == FileKind::file || file->kind == FileKind::folder);
    // A hidden folder is there, and looks empty.
    if (auto refusal = explain(actor, path, false);
        refusal && (!is_there || file->kind == FileKind::folder))
      co_return fail(*refusal);
    co_return file;
  }

  Task<Result<FileSlice>> read(Actor actor, std::string path, std::uint64_t offset,
                               std::size_t size) override {
    auto reply = co_await call(actor, "read", {.path = path, .offset = offset, .size = size});
    if (!reply) co_return fail(explain(actor, path, false).value_or(reply.error()));
    co_return FileSlice{std::move(reply->body), std::string(text_of(reply->head))};
  }

  Task<Result<FileVersion>> write(Actor actor, std::string path, std::string bytes,
                                  WriteCondition condition) override {
    const auto reply = co_await call(
        actor, "write", {.path = path, .absent = condition.absent, .version = condition.version},
        std::move(bytes));
    if (!reply) co_return fail(explain(actor, path, true).value_or(reply.error()));
    co_return parsed<FileVersion>(reply);
  }

  /// Always inside, where the model's next call can read it.
  Task<Result<std::string>> spill(Actor actor, std::string name, std::string bytes) override {
    co_return parsed<std::string>(co_await call({std::move(actor.session)}, "spill",
                                                {.path = std::move(name)}, std::move(bytes)));
  }

 private:
  Task<Result<Frame>> call(Actor actor, const char* op, FileParams params, std::string body = {}) {
    const auto box = find_box_(actor);
    const auto worker = box ? co_await (*box)->worker(actor.has_full_access) : fail(box.error());
    if (!worker) co_return fail(worker.error());
    co_return co_await (*worker)->call(op, to_json(params), std::move(body));
  }

  /// The sandbox's reason, if it is why the kernel would refuse this.
  std::optional<Error> explain(const Actor& actor, const std::string& path, bool is_write) {
    const auto box = find_box_(actor);
    if (!box || actor.has_full_access || (*box)->enforcement() == Enforcement::none)
      return std::nullopt;
    const auto access = (*box)->files().access_to(real_path(path), (*box)->path_grants());
    if (access == PathAccess::writable || (!is_write && access != PathAccess::hidden))
      return std::nullopt;
    const auto* why = access == PathAccess::hidden ? "It may hold secrets."
                                                   : "It is outside the writable folders.";
    const bool is_protected = access == PathAccess::protected_path;
    if (is_protected) why = "It is protected.";
    (*box)->tenant().refuse("file", path, why);
    return fail("FS_SANDBOX_DENIED", "The sandbox refused {}. {} If the task needs it, {}.", path,
                std::string_view(why),
                std::string_view(is_protected ? "repeat the call with sandbox_permissions"
                                              : "ask with request_access"))
        .error();
  }

  FindBox find_box_;
};

class SandboxedSubprocess final : public Subprocess {
 public:
  explicit SandboxedSubprocess(FindBox find_box) : find_box_(std::move(find_box)) {}

  Task<Result<Exit>> run(Actor actor, Command command, OutputSink sink, Stop stop) override {
    const auto box = find_box_(actor);
    const auto worker = box ? co_await (*box)->worker(actor.has_full_access) : fail(box.error());
    if (!worker) co_return fail(worker.error());
    if (stop.requested())
      co_return fail(kAborted, "The turn was cancelled, and the command never ran.");
    co_return co_await (*worker)->run(std::move(command), std::move(sink), std::move(stop));
  }

 private:
  FindBox find_box_;
};

}  // namespace

std::unique_ptr<Fs> make_sandboxed_fs(FindBox find_box) {
  return std::make_unique<SandboxedFs>(std::move(find_box));
}

std::unique_ptr<Subprocess> make_sandboxed_subprocess(FindBox find_box) {
  return std::make_unique<SandboxedSubprocess>(std::move(find_box));
}

}  // namespace rein
