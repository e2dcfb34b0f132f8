#include "plugins/providers/fs_local/plugin.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "async/offload.hpp"
#include "base/file.hpp"
#include "plugins/providers/fs_local/files.hpp"

namespace rein {
namespace {

class LocalFs final : public Fs {
 public:
  Task<Result<FileStat>> stat(Actor /*actor*/, std::string path) override {
    co_return co_await offload([&] { return stat_file(path); });
  }

  Task<Result<FileSlice>> read(Actor /*actor*/, std::string path, std::uint64_t offset,
                               std::size_t size) override {
    co_return co_await offload([&] { return read_slice(path, offset, size); });
  }

  Task<Result<FileVersion>> write(Actor /*actor*/, std::string path, std::string bytes,
                                  WriteCondition condition) override {
    co_return co_await offload([&] { return write_file(path, bytes, condition); });
  }

  Task<Result<std::string>> spill(Actor /*actor*/, std::string name, std::string bytes) override {
    // A command may have cleaned the temporary folder away.
    if (!spill_folder_ || ::access(spill_folder_->path().c_str(), F_OK) != 0) {
      auto folder = TempFolder::create("rein");
      if (!folder) co_return file_error("The temporary folder", folder.error());
      spill_folder_.emplace(std::move(*folder));
    }
    const std::string path = spill_folder_->path() / name;
    co_return co_await offload([&]() -> Result<std::string> {
      const auto written = File::open(path, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR)
                               .and_then([&](const File& file) { return file.write(bytes); });
      if (!written) return file_error(path, written.error());
      return path;
    });
  }

 private:
  std::optional<TempFolder> spill_folder_;
};

Result<std::unique_ptr<Fs>> apply(Scope& /*scope*/, Empty /*config*/) {
  return std::make_unique<LocalFs>();
}

}  // namespace

Plugin fs_local_plugin() { return make_plugin("fs-local", &apply); }

}  // namespace rein
