#include "async/offload.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/tools/files/plugin.hpp"
#include "plugins/tools/files/target.hpp"
#include "seams/sandbox.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

struct Rewrite {
  std::string bytes;
  bool kept_crlf = false;
};

/// `read` shows neither a byte order mark nor CRLF, so a file that has them keeps them.
Result<Rewrite> rewritten(std::string before, std::string content,
                          const std::optional<std::string>& name) {
  const Encoding encoding(name, before);
  if (const auto unmixed = encoding.check_mixing(before, content); !unmixed)
    return fail(unmixed.error());
  // What is not in the named encoding is being converted to it, and has no habits to keep.
  const auto old = encoding.decode(std::move(before)).value_or("");
  const bool keeps_crlf = has_only_crlf(old) && !content.contains('\r');
  if (keeps_crlf) content = replaced(content, "\n", "\r\n");
  if (old.starts_with(kByteOrderMark) && !content.starts_with(kByteOrderMark))
    content.insert(0, kByteOrderMark);
  return encoding.encode(std::move(content)).transform([&](std::string bytes) {
    return Rewrite{std::move(bytes), keeps_crlf};
  });
}

struct WriteTool {
  static constexpr ToolInfo kInfo{
      .name = "write",
      .description =
          "Create a file, with any folders that it needs, or replace all of one that you have "
          "read. To change part of a file, use edit.",
      .effect = Effect::writes_a_file};

  struct Args : Escalation {
    std::string file_path;
    std::string content;
    std::optional<std::string> encoding;

    static void describe(Fields<Args>& fields) {
      fields.required("file_path", &Args::file_path, "The file to write.").not_empty();
      fields.required("content", &Args::content, "Its whole text.");
      fields.optional("encoding", &Args::encoding, kEncodingHelp);
      describe_in(fields);
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto file = co_await find_target(fs, call, args.file_path);
    if (!file) co_return fail(file.error());
    const FileAccess access{call.agent, *file};
    auto condition =
        co_await dispatch(call.agent.scope(), kWriteIntent, access, answer(WriteCondition{}));
    if (!condition) co_return fail(condition.error());

    const bool is_new = file->kind == FileKind::absent;
    auto before = is_new ? FileSlice{} : co_await load_whole(fs, call, *file);
    if (!before) co_return fail(before.error());
    const auto lines = split(args.content, '\n').size();
    auto rewrite = co_await offload(
        [&] { return rewritten(before->bytes, std::move(args.content), args.encoding); });
    if (!rewrite) co_return fail(rewrite.error());

    auto output = co_await save(fs, call, *file, before->bytes, std::move(rewrite->bytes),
                                std::move(*condition));
    if (!output) co_return output;
    output->content = formatted(
        "{} {} ({}).{}", is_new ? "Created" : "Replaced", args.file_path, counted(lines, "line"),
        rewrite->kept_crlf ? " It keeps its CRLF line ends; use bash to convert them." : "");
    co_return output;
  }

  Fs& fs;
};

Result<> apply(Scope& scope, Empty /*config*/, Tools& tools, Fs& fs) {
  return tools.add(scope, WriteTool{fs});
}

}  // namespace

Plugin write_tool_plugin() { return make_plugin("tool-write", &apply); }

}  // namespace rein
