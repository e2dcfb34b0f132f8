#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin web_fetch_tool_plugin();
Plugin web_search_tool_plugin();

// The providers of `WebSearch`.
Plugin deepseek_search_plugin();
Plugin searxng_search_plugin();

}  // namespace rein
