// Every name that is exported. Those of gen_ai follow OpenTelemetry's GenAI conventions 0.1.0,
// which are still in development: when they change, only this file should have to.
#pragma once

#include <cstdint>
#include <string_view>

namespace rein::otel {

namespace operation {
inline constexpr const char* kInvokeAgent = "invoke_agent";
inline constexpr const char* kChat = "chat";
inline constexpr const char* kExecuteTool = "execute_tool";
}  // namespace operation

namespace key {
inline constexpr const char* kServiceName = "service.name";
inline constexpr const char* kServiceVersion = "service.version";
inline constexpr const char* kServiceInstance = "service.instance.id";

inline constexpr const char* kOperation = "gen_ai.operation.name";
inline constexpr const char* kConversation = "gen_ai.conversation.id";
inline constexpr const char* kAgentName = "gen_ai.agent.name";
inline constexpr const char* kTurn = "rein.turn";
inline constexpr const char* kTurnEnd = "rein.turn.end";
inline constexpr const char* kStopCause = "rein.stop.cause";
inline constexpr const char* kStep = "rein.step";

inline constexpr const char* kProvider = "gen_ai.provider.name";
inline constexpr const char* kModel = "gen_ai.request.model";
inline constexpr const char* kMaxTokens = "gen_ai.request.max_tokens";
inline constexpr const char* kStream = "gen_ai.request.stream";
inline constexpr const char* kFinishReasons = "gen_ai.response.finish_reasons";
inline constexpr const char* kFirstChunk = "gen_ai.response.time_to_first_chunk";
inline constexpr const char* kAttempt = "rein.request.attempt";
inline constexpr const char* kPurpose = "rein.request.purpose";
inline constexpr const char* kRetryDelay = "rein.retry.delay_ms";
inline constexpr const char* kHttpStatus = "http.response.status_code";

inline constexpr const char* kInputTokens = "gen_ai.usage.input_tokens";
inline constexpr const char* kOutputTokens = "gen_ai.usage.output_tokens";
inline constexpr const char* kReasoningTokens = "gen_ai.usage.reasoning.output_tokens";
inline constexpr const char* kCacheReadTokens = "gen_ai.usage.cache_read.input_tokens";
inline constexpr const char* kCacheWriteTokens = "gen_ai.usage.cache_write.input_tokens";
inline constexpr const char* kCost = "rein.usage.cost_usd";

inline constexpr const char* kToolName = "gen_ai.tool.name";
inline constexpr const char* kToolType = "gen_ai.tool.type";
inline constexpr const char* kCallId = "gen_ai.tool.call.id";
inline constexpr const char* kRefused = "rein.tool.refused";
inline constexpr const char* kExitCode = "process.exit.code";

inline constexpr const char* kOverflow = "otel.metric.overflow";
inline constexpr const char* kErrorType = "error.type";
inline constexpr const char* kFailureSource = "rein.failure.source";

// Content.
inline constexpr const char* kInputMessages = "gen_ai.input.messages";
inline constexpr const char* kOutputMessages = "gen_ai.output.messages";
inline constexpr const char* kSystemInstructions = "gen_ai.system_instructions";
inline constexpr const char* kToolDefinitions = "gen_ai.tool.definitions";
inline constexpr const char* kCallArguments = "gen_ai.tool.call.arguments";
inline constexpr const char* kCallResult = "gen_ai.tool.call.result";
}  // namespace key

/// The values of `key::kFailureSource`.
namespace source {
inline constexpr const char* kProvider = "provider";
inline constexpr const char* kTool = "tool";
inline constexpr const char* kHarness = "harness";
}  // namespace source

namespace event {
inline constexpr const char* kRetry = "rein.retry";
inline constexpr const char* kFallback = "rein.fallback";
inline constexpr const char* kUsage = "rein.usage";
}  // namespace event

struct Instrument {
  enum class Kind : std::uint8_t { counter, histogram };
  const char* name;
  const char* unit;
  Kind kind = Kind::counter;
};

namespace metric {
inline constexpr auto kHistogram = Instrument::Kind::histogram;
inline constexpr Instrument kTurnTime{"gen_ai.invoke_agent.duration", "s", kHistogram};
inline constexpr Instrument kToolTime{"gen_ai.execute_tool.duration", "s", kHistogram};
inline constexpr Instrument kRequestTime{"gen_ai.client.inference.duration", "s", kHistogram};
inline constexpr Instrument kFirstChunk{"gen_ai.client.inference.time_to_first_chunk", "s",
                                        kHistogram};
inline constexpr Instrument kInputTokens{"gen_ai.client.inference.usage.input_tokens", "{token}"};
inline constexpr Instrument kOutputTokens{"gen_ai.client.inference.usage.output_tokens", "{token}"};
inline constexpr Instrument kReasoningTokens{
    "gen_ai.client.inference.usage.reasoning.output_tokens", "{token}"};
inline constexpr Instrument kCacheReadTokens{
    "gen_ai.client.inference.usage.cache_read.input_tokens", "{token}"};
inline constexpr Instrument kCacheWriteTokens{
    "gen_ai.client.inference.usage.cache_write.input_tokens", "{token}"};
inline constexpr Instrument kCost{"rein.cost", "{USD}"};
inline constexpr Instrument kFailures{"rein.failures", "{failure}"};
}  // namespace metric

/// The conventions' name for one of rein's providers.
constexpr std::string_view provider_name(std::string_view ours) {
  return ours == "gemini" ? "gcp.gemini" : ours;
}

}  // namespace rein::otel
