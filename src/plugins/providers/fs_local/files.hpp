// The blocking calls behind the methods of `Fs`, on the same terms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "seams/fs.hpp"

namespace rein {

Result<FileStat> stat_file(const std::string& path);
Result<FileSlice> read_slice(const std::string& path, std::uint64_t offset, std::size_t size);
Result<FileVersion> write_file(const std::string& path, std::string_view bytes,
                               const WriteCondition& condition);

std::unexpected<Error> file_error(std::string_view path, int error_number);

}  // namespace rein
