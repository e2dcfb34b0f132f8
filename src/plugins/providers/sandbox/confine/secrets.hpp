#pragma once

#include <set>
#include <string>
#include <vector>

namespace rein {

/// `$HOME` and the account's own home, as real paths.
std::vector<std::string> home_folders();

/// Where keys, tokens, browser profiles and histories are kept, whether or not they exist now. A
/// link is listed both as itself and as its target.
std::vector<std::string> secret_paths(const std::vector<std::string>& homes,
                                      const std::vector<std::string>& more);

/// The paths at which Unix sockets were bound, as they were given.
std::set<std::string> bound_paths();
/// The Unix sockets that listen on a path now. Read-only mounts do not stop a connection to one.
std::vector<std::string> host_sockets();

}  // namespace rein
