// The seams `Fs` and `Subprocess`, carried out by a session's worker.
#pragma once

#include <functional>
#include <memory>

#include "plugins/providers/sandbox/box.hpp"

namespace rein {

using FindBox = std::function<Result<std::shared_ptr<Box>>(const Actor&)>;

std::unique_ptr<Fs> make_sandboxed_fs(FindBox find_box);
std::unique_ptr<Subprocess> make_sandboxed_subprocess(FindBox find_box);

}  // namespace rein
