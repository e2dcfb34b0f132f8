// Streams that real providers sent. They are not part of this repository.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "config/document.hpp"
#include "model/reply.hpp"
#include "seams/llm.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

namespace fs = std::filesystem;

/// A file with one event a line. It may hold several replies of the Responses API.
std::vector<Response> framed(std::string_view lines, bool is_chat) {
  std::vector<Response> responses;
  for (const auto line : split(lines, '\n')) {
    if (line.empty()) continue;
    if (responses.empty() || line.starts_with(R"({"type":"response.created")"))
      responses.push_back({.pieces = {""}});
    responses.back().pieces[0] += formatted("data: {}\n\n", line);
  }
  if (is_chat) responses.back().pieces[0] += "data: [DONE]\n\n";
  return responses;
}

std::vector<Response> responses_in(const fs::path& file, bool is_chat) {
  const auto text = must(load_text(file));
  if (file.extension() == ".txt") return framed(text, is_chat);
  if (file.extension() == ".sse") return {{.pieces = {text}}};
  std::vector<Response> responses;
  for (const auto part : text | std::views::split(std::string_view("\n---\n"))) {
    const auto yaml = must(parse_document("recording", {part.begin(), part.end()})).value;
    if (const auto& then = member(yaml, "then"); then.is_object()) {
      responses.push_back({.pieces = {std::string(text_of(member(then, "body")))},
                           .status = from_json<int>(member(then, "status")).value()});
      continue;
    }
    const auto& response = member(yaml.at("interactions").at(0), "response");
    const auto& whole = member(response, "parsed_body");
    // A reply that was not streamed becomes a stream of one event.
    responses.push_back(
        {.pieces = {whole.is_null()
                        ? std::string(text_of(member(member(response, "body"), "string")))
                        : "data: " + replaced(json_text(whole), R"("message":)", R"("delta":)") +
                              "\n\n"}});
  }
  return responses;
}

struct Recorded {
  const char* file;
  /// For each reply: its blocks, its tokens in, cached and out, and its ending.
  const char* expected;
};

class Recordings : public ::testing::TestWithParam<Recorded> {
 protected:
  Reply ask(const std::string& provider, const Response& response) {
    rig_.model.answer = [&](const HttpRequest&) { return response; };
    const auto call = must(rig_.service<Llm>().prepare(rig_.scope(), {provider, "m"}));
    const Request request{std::make_shared<RequestHeader>(call.config), {user_message("Hi.")}};
    Reply reply;
    rig_.run(
        stream_reply(rig_.scope(), *call.adapter, {request, std::bind_front(&add, &reply), {}}));
    return reply;
  }

 private:
  static Task<> add(Reply* reply, std::vector<Chunk> chunks) {
    for (const auto& chunk : chunks) reply->add(chunk);
    co_return;
  }

  Rig rig_{R"(
- {id: llm-openai, config: {baseUrl: "http://scripted.invalid", needsKey: false}}
- {id: llm-anthropic, config: {baseUrl: "http://scripted.invalid", needsKey: false}}
- {id: llm-openai-compatible, config: {baseUrl: "http://scripted.invalid"}}
)"};
};

/// Text and reasoning by their length in bytes. A star marks a block with a native part.
std::string summary_of(Reply reply) {
  std::vector<std::string> parts;
  const auto* natives = reply.finish().native.if_array();
  for (const auto& block : reply.take_blocks()) {
    std::string part = natives && natives->at(parts.size()).is_object() ? "*" : "";
    if (const auto* text = std::get_if<TextBlock>(&block))
      part += formatted("text:{}", text->text.size());
    if (const auto* thought = std::get_if<ReasoningBlock>(&block))
      part += formatted("thought:{}", thought->text.size());
    if (const auto* call = std::get_if<ToolCallBlock>(&block))
      part += call->name + json_text(must(parse_json(call->arguments)));
    parts.push_back(part);
  }
  if (const auto& usage = reply.usage()) {
    parts.push_back(
        formatted("{}+{}/{}", usage->input_tokens, usage->cache_read_tokens, usage->output_tokens));
  }
  const auto& finish = reply.finish();
  parts.push_back(finish.failure ? finish.failure->code
                                 : names_of(finish.kind).at(std::to_underlying(finish.kind)));
  return replaced(joined(parts, " "), "\"", "");
}

TEST_P(Recordings, GiveTheSameReplyWholeAndSplitAtEveryByte) {
  if (!fs::exists(REIN_RECORDINGS)) GTEST_SKIP() << "The recordings in ../shared are absent.";
  const auto file = fs::path(REIN_RECORDINGS) / GetParam().file;
  const auto provider = replaced(file.parent_path().filename().string(), "-responses", "");
  std::vector<std::string> summaries;
  for (auto response : responses_in(file, provider != "openai" && provider != "anthropic")) {
    summaries.push_back(summary_of(ask(provider, response)));
    const auto pieces = std::exchange(response.pieces, {});
    for (const char byte : pieces.at(0)) response.pieces.emplace_back(1, byte);
    EXPECT_EQ(summary_of(ask(provider, response)), summaries.back());
  }
  EXPECT_EQ(joined(summaries, "; "), GetParam().expected) << GetParam().file;
}

constexpr std::array kRecordings{
    Recorded{"anthropic/anthropic-clear-thinking.1.chunks.txt", "*thought:76 text:14 69+0/53 stop"},
    Recorded{"anthropic/anthropic-message-delta-input-tokens.chunks.txt", "text:4 61+0/2 stop"},
    Recorded{"anthropic/anthropic-refusal.chunks.txt", "18+0/5 CONTENT_FILTER"},
    Recorded{"anthropic/anthropic-text.chunks.txt", "text:108 12+0/30 stop"},
    Recorded{"anthropic/anthropic-tool-no-args.chunks.txt",
             "text:35 updateIssueList{} 565+0/48 tool-calls"},
    Recorded{"anthropic/error-404.yaml", "INVALID_REQUEST"},
    Recorded{"anthropic/parallel-tools.yaml",
             "text:46 lookup_harbor_label{} lookup_orchard_label{} 700+0/70 tool-calls"},
    Recorded{"anthropic/redacted-thinking.yaml", "*thought:0 *thought:0 text:2 100+0/13 stop"},
    Recorded{"anthropic/tool-results-roundtrip.yaml",
             "text:47 lookup_harbor_label{} lookup_orchard_label{} 700+0/70 tool-calls; text:95 "
             "846+0/26 stop"},
    Recorded{"deepseek/deepseek-tool-call.chunks.txt",
             "*thought:191 weather{location:San Francisco} 19+320/83 tool-calls"},
    Recorded{"deepseek/error-400-tool-choice.yaml", "INVALID_REQUEST; INVALID_REQUEST"},
    Recorded{"deepseek/error-401.yaml", "AUTH"},
    Recorded{"deepseek/length-empty-args.yaml", "116+256/16 max-tokens"},
    Recorded{"deepseek/length-parallel.yaml", "50+384/56 max-tokens"},
    Recorded{
        "deepseek/reasoning-parallel-tools.yaml",
        "*thought:146 get_weather{city:Tokyo} get_air_quality{city:Tokyo} 108+384/108 tool-calls"},
    Recorded{"deepseek/reasoning-roundtrip.yaml",
             "*thought:123 get_weather{city:Tokyo, Japan} 125+256/74 tool-calls; *thought:200 "
             "text:418 110+384/164 stop"},
    Recorded{"deepseek/reasoning-text.yaml", "*thought:61 text:46 94+0/35 stop"},
    Recorded{"deepseek/text.yaml", "*thought:80 text:66 14+0/34 stop"},
    Recorded{"deepseek/tool-no-args.yaml", "ping{} 287+0/19 tool-calls"},
    Recorded{"openai-compatible/alibaba-tool-call.chunks.txt",
             "weather{location:San Francisco} 295+0/22 tool-calls"},
    Recorded{"openai-compatible/anthropic-fallback-tool-call.sse",
             "text:11 read_file{path:a.txt} tool-calls"},
    Recorded{"openai-compatible/azure-model-router.1.chunks.txt", "text:19 15+0/78 stop"},
    Recorded{"openai-compatible/gemini-empty-id.vcr.yaml", "get_current_time{} 35+0/74 tool-calls"},
    Recorded{"openai-compatible/llamacpp-error-400-overflow.yaml", "CONTEXT_WINDOW_EXCEEDED"},
    Recorded{"openai-compatible/llamacpp-two-tools.yaml",
             "lookup_harbor_label{} lookup_orchard_label{} 286+0/42 tool-calls"},
    Recorded{"openai-compatible/mistral-incremental-tool-call.chunks.txt",
             "webSearchTool{query:current Berlin weather} 43+128/14 tool-calls"},
    Recorded{"openai-compatible/mistral-reasoning.chunks.txt", "thought:60 text:9 10+0/46 stop"},
    Recorded{"openai-compatible/mistral-tool-call.chunks.txt",
             "weather{location:San Francisco} 124+0/22 tool-calls"},
    Recorded{"openai-compatible/openai-parallel-tools.yaml",
             "lookup_harbor_label{} lookup_orchard_label{} 157+0/45 tool-calls"},
    Recorded{"openai-compatible/openrouter-error-in-200.vcr.yaml",
             "thought:42 43+0/10 INVALID_REQUEST"},
    Recorded{"openai-compatible/openrouter-reasoning-details.yaml",
             "*thought:0 get_weather{city:Tokyo, Japan} 145+0/148 tool-calls"},
    Recorded{"openai-compatible/xai-tool-call.chunks.txt",
             "*thought:18 weather{location:San Francisco} 1+290/222 tool-calls"},
    Recorded{"openai-responses/azure-text.1.chunks.txt", "*text:5 11+0/11 stop"},
    Recorded{"openai-responses/github-copilot-id-rotation.1.chunks.txt",
             "thought:34 *text:146 19+0/105 stop"},
    Recorded{"openai-responses/incomplete-mid-tool-call.yaml", "83+0/16 max-tokens"},
    Recorded{"openai-responses/openai-error.1.chunks.txt", "QUOTA"},
    Recorded{"openai-responses/openai-phase.1.chunks.txt", "*text:6 *text:19 4040+3072/463 stop"},
    Recorded{"openai-responses/openai-reasoning-encrypted-content.1.chunks.txt",
             "*thought:163 *calculator{a:12,b:7,op:add} 134+0/28 tool-calls; "
             "*calculator{a:19,b:3,op:multiply} 221+0/26 tool-calls; "
             "*calculator{a:57,b:10,op:multiply} 260+0/26 tool-calls; *text:28 299+0/12 stop"},
    Recorded{"openai-responses/parallel-tools.yaml",
             "*lookup_harbor_label{} *lookup_orchard_label{} 160+0/49 tool-calls"},
};

INSTANTIATE_TEST_SUITE_P(Providers, Recordings, ::testing::ValuesIn(kRecordings));

}  // namespace
}  // namespace rein::testing
