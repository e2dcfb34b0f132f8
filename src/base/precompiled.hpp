// Compiled once for all of src/. It only saves time: each file still includes what it uses.
#pragma once

#include <algorithm>
#include <boost/json.hpp>
#include <chrono>
#include <coroutine>
#include <deque>
#include <expected>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>
