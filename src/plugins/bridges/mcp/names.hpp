// The names by which a model knows a server's tools. Every provider takes them: at most 64 of
// A-Z, a-z, 0-9, "_" and "-".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rein::mcp {

/// "mcp__NAME__". It has no other "__", so that no server's prefix begins with another's.
std::string prefix_for(std::string_view server);
/// Rules pay no heed to letter case, and so could not tell two such servers apart.
bool is_same_prefix(std::string_view first, std::string_view second);

/// One for each of `tools`, in their order. Of those that would collide, one that needed no change
/// comes first, and then the earliest.
std::vector<std::string> tool_names(const std::string& prefix,
                                    const std::vector<std::string>& tools);

}  // namespace rein::mcp
