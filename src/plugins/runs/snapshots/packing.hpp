// Plain values and strings as bytes, for caches that only this machine reads.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace rein {

template <class T>
  requires std::is_trivially_copyable_v<T>
std::string_view bytes_of(const T& value [[clang::lifetimebound]]) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline void pack_text(std::string& out, std::string_view text) {
  out.append(bytes_of(static_cast<std::uint32_t>(text.size()))).append(text);
}

/// Past the end of its bytes it gives zeros and empty strings.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T take() {
    T value{};
    if (const auto bytes = take_bytes(sizeof value); !bytes.empty())
      std::memcpy(static_cast<void*>(&value), bytes.begin(), sizeof value);
    return value;
  }
  std::string_view take_text() { return take_bytes(take<std::uint32_t>()); }
  bool ran_out() const { return ran_out_; }

 private:
  std::string_view take_bytes(std::size_t size) {
    ran_out_ = ran_out_ || size > rest_.size();
    if (ran_out_) return {};
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  bool ran_out_ = false;
};

}  // namespace rein
