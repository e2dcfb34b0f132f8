// The modern revision repeats parts of a request in its headers, for gateways that read no body.
#pragma once

#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {

/// Whether it may be the name of a header.
bool is_header_name(std::string_view text);

/// Whether each "x-mcp-header" in a tool's schema is one that can be honoured.
bool has_valid_header_marks(const Json& schema);
/// For the arguments that such a schema marks.
HttpHeaders argument_headers(const Json& schema, const Json& arguments);

/// The request's own, and those for its method and its subject.
HttpHeaders mirrored_headers(const Request& request);

}  // namespace rein::mcp
