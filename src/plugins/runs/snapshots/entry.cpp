#include "plugins/runs/snapshots/entry.hpp"

#include "base/compression.hpp"
#include "base/paths.hpp"
#include "plugins/runs/snapshots/packing.hpp"

namespace rein {
namespace {

constexpr std::string_view kLayout = "entries 2";

void pack(const Entry& entry, std::string& out) {
  pack_text(out, entry.name);
  out.append(bytes_of(entry.version)).append(bytes_of(entry.stamp)).append(bytes_of(entry.inode));
  if (entry.version.kind != Version::Kind::folder) return;
  out.append(bytes_of(entry.rules))
      .append(bytes_of(entry.is_unlisted))
      .append(bytes_of(entry.has_only_tracked));
  out.append(bytes_of(static_cast<std::uint32_t>(entry.entries.size())));
  for (const auto& inner : entry.entries) pack(inner, out);
}

void unpack(Unpacker& in, Entry& entry) {
  entry.name = in.take_text();
  entry.version = in.take<Version>();
  entry.stamp = in.take<Stamp>();
  entry.inode = in.take<std::uint64_t>();
  if (entry.version.kind != Version::Kind::folder) return;
  entry.rules = in.take<Stamp>();
  entry.is_unlisted = in.take<bool>();
  entry.has_only_tracked = in.take<bool>();
  entry.entries.resize(in.take<std::uint32_t>());
  for (auto& inner : entry.entries) unpack(in, inner);
}

}  // namespace

void for_each_entry(const Entry& root, const std::function<void(const Entry&)>& take) {
  take(root);
  for (const auto& inner : root.entries) for_each_entry(inner, take);
}

SystemResult<> save_entries(const std::filesystem::path& file, const Entry& root) {
  std::string bytes;
  pack_text(bytes, kLayout);
  pack(root, bytes);
  return write_private_file(file, compressed(bytes));
}

std::optional<Entry> load_entries(const std::filesystem::path& file) {
  const auto bytes = decompressed(read_file(file, 1U << 30U).value_or(""));
  if (!bytes) return std::nullopt;
  Unpacker in(*bytes);
  if (in.take_text() != kLayout) return std::nullopt;
  Entry root;
  unpack(in, root);
  if (in.ran_out()) return std::nullopt;
  return root;
}

}  // namespace rein
