#include "plugins/bridges/otel/tracer.hpp"

namespace rein::otel {
namespace {

using Askers = std::map<const ModelCall*, const Session*>;

/// A request does not say whose it is, but the listeners of an agent's level hear only its own.
/// This one stays there when the plugin goes, and then does nothing.
struct Claim {
  Task<Result<Finish>> operator()(ModelCall& call, Next<Finish> next) const {
    const auto lease = askers.lock();
    if (lease) lease->emplace(&call, session);
    auto finish = co_await std::move(next)();
    if (lease) lease->erase(&call);
    co_return finish;
  }

  std::weak_ptr<Askers> askers;
  const Session* session;
};

/// What is noted of a reply as its chunks pass.
struct Seen {
  void add(const std::vector<Chunk>& chunks) {
    if (first_chunk_ns == 0) first_chunk_ns = now_ns();
    for (const auto& chunk : chunks) {
      if (keeps_content || std::holds_alternative<UsageChunk>(chunk)) reply.add(chunk);
    }
  }

  bool keeps_content = false;
  std::int64_t first_chunk_ns = 0;
  Reply reply;
};

const char* finish_reason(FinishKind kind) {
  constexpr std::array kReasons{"stop", "tool_call", "length", "error", "cancelled"};
  static_assert(kReasons.size() == names_of(FinishKind()).size());
  return kReasons.at(std::to_underlying(kind));
}

}  // namespace

void Tracer::claim_requests(Agent& agent) {
  agent.scope().on(kLlmStream, Claim{scope_.lease(&askers_), &agent.session()}, Phase::first);
}

Tracer::Operation Tracer::begin_request(Track* track, const Request& request) {
  const auto& config = request.header->config;
  auto chat = begin(track, operation::kChat, config.model);
  auto& span = chat.span;
  span.kind = SpanKind::client;
  chat.labels[key::kProvider] = provider_name(config.provider);
  chat.labels[key::kModel] = config.model;
  span.attributes[key::kStream] = true;
  if (config.max_tokens) span.attributes[key::kMaxTokens] = *config.max_tokens;
  if (!request.purpose.empty()) {
    chat.labels[key::kPurpose] = request.purpose;
    counted_purposes_.insert(request.purpose);
  } else if (track) {
    span.attributes[key::kStep] = track->step;
    span.attributes[key::kAttempt] = ++track->attempts;
    if (track->step == 1 || track->shown_header != request.header)
      content_.add_header(span, *request.header);
    track->shown_header = request.header;
  }
  content_.add_input(span, request);
  return chat;
}

Task<Result<Finish>> Tracer::trace_request(ModelCall& call, Next<Finish> next) {
  const auto asker = askers_.find(&call);
  const auto* session = asker == askers_.end() ? nullptr : asker->second;
  if (session && !track_of(*session)) co_return co_await std::move(next)();

  auto chat = begin_request(session ? track_of(*session) : nullptr, call.request);
  auto& span = chat.span;
  Seen seen{content_.is_wanted_for(span)};
  const auto sink = call.sink;
  call.sink = [&](std::vector<Chunk> chunks) {
    seen.add(chunks);
    return sink(std::move(chunks));
  };
  auto result = co_await std::move(next)();
  call.sink = sink;

  const auto finish = result ? *result : Finish::failed(Failure::of(result.error()));
  seen.reply.add(FinishChunk{finish});
  span.attributes[key::kFinishReasons] = JsonArray(1, finish_reason(finish.kind));
  content_.add_output(span, seen.reply.take_blocks(), finish_reason(finish.kind));
  if (const auto& usage = seen.reply.usage()) count_usage(chat, *usage);
  if (seen.first_chunk_ns != 0) {
    const auto wait = seconds_between(span.start_ns, seen.first_chunk_ns);
    span.attributes[key::kFirstChunk] = wait;
    exporter_.record(metric::kFirstChunk, wait, chat.labels);
  }
  if (const auto& failure = finish.failure) {
    mark_failed(chat, source::kProvider, {failure->code, failure->message});
    count_failure(chat);
    if (failure->status) span.attributes[key::kHttpStatus] = *failure->status;
  }
  if (auto* track = session ? track_of(*session) : nullptr)
    track->has_request_failed = finish.failure.has_value();
  end(std::move(chat), metric::kRequestTime);
  co_return result;
}

void Tracer::count_usage(Operation& request, const Usage& usage) {
  const auto count = [&](const char* attribute, const Instrument& counter, auto amount) {
    if (amount <= 0) return;
    request.span.attributes[attribute] = amount;
    exporter_.record(counter, static_cast<double>(amount), request.labels);
  };
  count(key::kInputTokens, metric::kInputTokens, usage.input_tokens + usage.cache_read_tokens);
  count(key::kOutputTokens, metric::kOutputTokens, usage.output_tokens);
  count(key::kReasoningTokens, metric::kReasoningTokens, usage.reasoning_tokens);
  count(key::kCacheReadTokens, metric::kCacheReadTokens, usage.cache_read_tokens);
  count(key::kCacheWriteTokens, metric::kCacheWriteTokens, usage.cache_write_tokens);
  count(key::kCost, metric::kCost, static_cast<double>(usage.cost_nano_usd) / 1e9);
}

/// A tool that calls a paid service by itself, as a search does, only logs what that has used.
void Tracer::count_side_usage(Track& track, const SideUsage& side) {
  if (counted_purposes_.contains(side.purpose)) return;
  const std::string_view name = side.model;
  const auto slash = name.find('/');
  Operation use{.labels = {{key::kProvider, provider_name(name.substr(0, slash))},
                           {key::kModel, name.substr(slash + 1)},
                           {key::kPurpose, side.purpose}}};
  count_usage(use, side.usage);
  use.labels.insert(use.span.attributes.begin(), use.span.attributes.end());
  if (track.turn) track.turn->span.add({event::kUsage, std::move(use.labels)});
}

}  // namespace rein::otel
