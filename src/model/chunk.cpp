#include "model/chunk.hpp"

namespace rein {

std::optional<double> Usage::cost_usd() const {
  if (total() == 0 || priced_tokens != total()) return std::nullopt;
  return static_cast<double>(cost_nano_usd) / 1e9;
}

Usage& Usage::operator+=(const Usage& other) {
  input_tokens += other.input_tokens;
  output_tokens += other.output_tokens;
  cache_read_tokens += other.cache_read_tokens;
  reasoning_tokens += other.reasoning_tokens;
  cache_write_tokens += other.cache_write_tokens;
  cost_nano_usd += other.cost_nano_usd;
  priced_tokens += other.priced_tokens;
  return *this;
}

Usage& Usage::operator-=(const Usage& other) {
  return *this +=
         Usage{-other.input_tokens,     -other.output_tokens,      -other.cache_read_tokens,
               -other.reasoning_tokens, -other.cache_write_tokens, -other.cost_nano_usd,
               -other.priced_tokens};
}

void Usage::describe(Fields<Usage>& fields) {
  fields.required("inputTokens", &Usage::input_tokens);
  fields.required("outputTokens", &Usage::output_tokens);
  fields.optional("cacheReadTokens", &Usage::cache_read_tokens);
  fields.optional("reasoningTokens", &Usage::reasoning_tokens);
  fields.optional("cacheWriteTokens", &Usage::cache_write_tokens);
  fields.optional("costNanoUsd", &Usage::cost_nano_usd);
  fields.optional("pricedTokens", &Usage::priced_tokens);
}

void Failure::describe(Fields<Failure>& fields) {
  fields.required("code", &Failure::code);
  fields.required("message", &Failure::message);
  fields.optional("status", &Failure::status);
  fields.optional("providerRetryAfterMs", &Failure::retry_after_ms);
}

void TextDelta::describe(Fields<TextDelta>& fields) {
  fields.required("index", &TextDelta::index);
  fields.required("text", &TextDelta::text);
}

void ReasoningDelta::describe(Fields<ReasoningDelta>& fields) {
  fields.required("index", &ReasoningDelta::index);
  fields.required("text", &ReasoningDelta::text);
}

void ToolCallDelta::describe(Fields<ToolCallDelta>& fields) {
  fields.required("index", &ToolCallDelta::index);
  fields.required("id", &ToolCallDelta::id);
  fields.optional("name", &ToolCallDelta::name);
  fields.required("argumentsDelta", &ToolCallDelta::arguments);
}

void UsageChunk::describe(Fields<UsageChunk>& fields) {
  fields.required("usage", &UsageChunk::usage);
}

Finish Finish::failed(Failure failure) {
  if (failure.code == kAborted) return {.kind = FinishKind::aborted};
  return {.kind = FinishKind::error, .failure = std::move(failure)};
}

void Finish::describe(Fields<Finish>& fields) {
  fields.required("kind", &Finish::kind);
  fields.optional("failure", &Finish::failure);
  fields.optional("native", &Finish::native);
}

void FinishChunk::describe(Fields<FinishChunk>& fields) {
  fields.required("reason", &FinishChunk::reason);
}

}  // namespace rein
