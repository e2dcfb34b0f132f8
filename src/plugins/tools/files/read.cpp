#include "async/offload.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/tools/files/line_window.hpp"
#include "plugins/tools/files/plugin.hpp"
#include "plugins/tools/files/target.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::size_t kSliceSize = 4U << 20U;

std::string notes_on(const LineWindow& window, std::size_t first, bool at_end) {
  std::string notes;
  if (window.has_nul()) {
    notes +=
        "[The file has NUL bytes, shown as \uFFFD. It is binary, or needs an \"encoding\" such as "
        "UTF-16. For an image, use read_image.]\n";
  } else if (window.has_other_encoding()) {
    notes +=
        "[The file is not UTF-8; \uFFFD stands for each other byte. An edit leaves those bytes "
        "alone. To see or change them, pass \"encoding\".]\n";
  }
  if (window.has_cut_lines()) {
    notes += formatted("[For the rest of a cut line N, use bash: sed -n Np FILE | cut -b {}-]\n",
                       LineWindow::kLongestLine);
  }
  const auto last = first + window.lines_shown() - 1;
  if (at_end && last == window.lines_seen())
    return notes + formatted("[End of file: {}.]", counted(last, "line"));
  return notes + formatted("[Lines {}-{} of {}. For more, read with offset={}.]", first, last,
                           at_end ? std::to_string(window.lines_seen()) : "a large file", last + 1);
}

/// What a program gets. Nothing is cut, since it may well write the text back.
struct FileText {
  static constexpr std::size_t kLargest = 16U << 20U;
  std::string text;
  std::size_t total_lines = 0;

  /// `count` lines from `first` on. The mark and the line ends that `write` keeps are taken out.
  static Result<FileText> of(std::string text, std::size_t first, std::size_t count) {
    if (!is_utf8(text))
      return fail("FS_NOT_TEXT", "The file is not UTF-8. Pass its \"encoding\", or use bash.");
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    if (has_only_crlf(text)) text = replaced(text, "\r\n", "\n");
    FileText part;
    for (std::string_view rest = text; !rest.empty();) {
      const auto line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      ++part.total_lines;
      if (part.total_lines >= first && part.total_lines - first < count) part.text += line;
      rest.remove_prefix(line.size());
    }
    if (part.text.size() <= kLargest) return part;
    return fail("FS_TOO_LARGE",
                "That is over 16 MiB. Read its {} lines in parts, with offset and limit.",
                part.total_lines);
  }

  static void describe(Fields<FileText>& fields) {
    fields.required("text", &FileText::text,
                    "All of it unless you give a limit, with no line numbers.");
    fields.required("totalLines", &FileText::total_lines);
  }
};

struct ReadTool {
  static constexpr ToolInfo kInfo{
      .name = "read",
      .description =
          "Read a text file as numbered lines, \"N: text\". The \"N: \" is not part of the file. A "
          "long file comes in parts, and the last line of the result says how to go on.",
      .mode = ToolMode::parallel};

  struct Args {
    std::string file_path;
    std::size_t offset = 1;
    std::size_t limit = LineWindow::kMostLines;
    std::optional<std::string> encoding;

    static void describe(Fields<Args>& fields) {
      fields.required("file_path", &Args::file_path, "The file to read.").not_empty();
      fields.optional("offset", &Args::offset, "The first line to show, counting from 1.")
          .at_least(1);
      fields.optional("limit", &Args::limit, "How many lines to show; 2000 at most.").at_least(1);
      fields.optional("encoding", &Args::encoding, kEncodingHelp);
    }
  };

  using Value = FileText;

  struct Scan {
    FileVersion version;
    bool at_end = true;
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto file = co_await find_target(fs, call, args.file_path);
    if (!file) co_return fail(file.error());
    if (call.caller) co_return co_await read_for_program(args, call, *file);
    LineWindow window(args.offset, std::min(args.limit, LineWindow::kMostLines));
    const auto scan = Encoding(args.encoding, {}).converts()
                          ? co_await scan_decoded(call, *file, args.encoding, window)
                          : co_await scan_bytes(call, *file, window);
    if (!scan) co_return fail(scan.error());
    if (scan->at_end) window.finish();
    if (args.offset > std::max<std::size_t>(window.lines_seen(), 1)) {
      co_return fail(kInvalidArguments, "The offset {} is past the end: {} has {}.", args.offset,
                     args.file_path, counted(window.lines_seen(), "line"));
    }
    emit(call.agent.scope(), kFileObserved, {{call.agent, *file}, scan->version});
    co_return ToolOutput::text(window.text() + notes_on(window, args.offset, scan->at_end));
  }

  Task<Result<ToolOutput>> read_for_program(Args args, ToolCall& call, const FileStat& file) const {
    auto whole = co_await load_whole(fs, call, file);
    if (!whole) co_return fail(whole.error());
    const auto count = member(call.arguments, "limit").is_null()
                           ? std::numeric_limits<std::size_t>::max()
                           : args.limit;
    const auto decode = [&] {
      const Encoding encoding(args.encoding, whole->bytes);
      return encoding.decode(std::move(whole->bytes)).and_then([&](std::string text) {
        return FileText::of(std::move(text), args.offset, count);
      });
    };
    const auto part =
        whole->bytes.size() < LineWindow::kMostBytes ? decode() : co_await offload(decode);
    if (!part) co_return fail(part.error());
    emit(call.agent.scope(), kFileObserved, {{call.agent, file}, whole->version});
    co_return ToolOutput{.content = part->text, .value = to_json(*part)};
  }

  /// Reads no further into a large file than the window needs.
  Task<Result<Scan>> scan_bytes(const ToolCall& call, const FileStat& file,
                                LineWindow& window) const {
    std::optional<FileVersion> version;
    for (std::uint64_t offset = 0; !call.stop.requested(); offset += kSliceSize) {
      const auto slice = co_await fs.read(call.actor, file.path, offset, kSliceSize);
      if (!slice) co_return fail(slice.error());
      if (!version) version = slice->version;
      window.feed(slice->bytes);
      const bool at_end = slice->bytes.size() < kSliceSize;
      if (at_end || window.is_full()) co_return Scan{*version, at_end};
    }
    co_return fail(kAborted, "The read was cancelled.");
  }

  Task<Result<Scan>> scan_decoded(const ToolCall& call, const FileStat& file,
                                  const std::optional<std::string>& name,
                                  LineWindow& window) const {
    auto whole = co_await load_whole(fs, call, file);
    if (!whole) co_return fail(whole.error());
    const Encoding encoding(name, whole->bytes);
    co_return co_await offload([&] {
      return encoding.decode(std::move(whole->bytes)).transform([&](const std::string& text) {
        window.feed(text);
        return Scan{whole->version};
      });
    });
  }

  Fs& fs;
};

Result<> apply(Scope& scope, Empty /*config*/, Tools& tools, Fs& fs) {
  return tools.add(scope, ReadTool{fs});
}

}  // namespace

Plugin read_tool_plugin() { return make_plugin("tool-read", &apply); }

}  // namespace rein
