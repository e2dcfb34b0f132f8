#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "plugins/stores/files/import/dsh_converter.hpp"
#include "plugins/stores/files/import/line_stream.hpp"
#include "plugins/stores/files/log_format.hpp"

namespace rein {

/// A log in JSON lines from anywhere: rein's or dsh's, compressed or not, as an editor may have
/// saved it. It gives rein's header and rein's events.
class TextSource final : public LogSource {
 public:
  explicit TextSource(File file) : lines_(std::move(file)) {}

  Result<Json> header_row() override;
  Result<std::size_t> read(std::vector<Event>& events) override;
  /// At the end: what was cut or changed, as sentences.
  std::vector<std::string> notes() const;

 private:
  Result<> take_line(std::string_view line, std::vector<Event>& events);
  bool has_later_turn_end();

  LineStream lines_;
  std::optional<DshConverter> dsh_;
  /// In the file's own numbering.
  Seq next_seq_ = 0;
  std::optional<std::size_t> cut_at_line_;
};

}  // namespace rein
