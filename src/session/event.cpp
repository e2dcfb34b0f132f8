#include "session/event.hpp"

#include <mutex>

namespace rein {
namespace {

constexpr std::string_view kBadEvent = "BAD_EVENT";

Result<Placement> parse_placement(const Json& operation, const Json& sources) {
  Placement placement;
  if (text_of(operation) != "append") {
    const auto start = integer_of(member(operation, "start"));
    const auto end = integer_of(member(operation, "end"));
    if (!start || !end) return fail(kBadEvent, "surfaceOp is neither an append nor a range");
    placement.replaces = {.start = *start, .end = *end};
  }
  if (!sources.is_null() && !Codec<std::vector<Seq>>::read(sources, placement.sources, {})) {
    return fail(kBadEvent, "sourceEventSeqs is not a list of numbers");
  }
  return placement;
}

}  // namespace

struct Event::Loaded final : Body {
  Json data() const override { return value; }
  std::string type_name;
  Json value;
  mutable std::once_flag is_decoded;
  mutable const std::type_info* decoded_as = nullptr;
  mutable std::shared_ptr<const void> decoded;
};

std::shared_ptr<const void> Event::decoded(const std::type_info& as, Decoder decode) const {
  const auto* loaded = dynamic_cast<const Loaded*>(body_.get());
  if (!loaded) return decode(body_->data());
  std::call_once(loaded->is_decoded, [&] {
    loaded->decoded = decode(loaded->value);
    loaded->decoded_as = &as;
  });
  return *loaded->decoded_as == as ? loaded->decoded : decode(loaded->value);
}

Result<Event> Event::parse(Json envelope) {
  const auto seq = integer_of(member(envelope, "seq"));
  const auto time = integer_of(member(envelope, "time"));
  auto body = std::make_shared<Loaded>();
  body->type = body->type_name = text_of(member(envelope, "type"));
  if (!seq || !time || body->type.empty()) return fail(kBadEvent, "type, seq or time is missing");
  body->ignorable = member(envelope, "ignorable") == true;
  if (const auto& operation = member(envelope, "surfaceOp"); !operation.is_null()) {
    auto placement = parse_placement(operation, member(envelope, "sourceEventSeqs"));
    if (!placement) return fail(placement.error());
    body->placement = std::make_unique<Placement>(std::move(*placement));
  }
  body->value = std::move(envelope.get_object()["data"]);
  body->state_key = text_of(member(body->value, "stateKey"));
  Event event;
  event.seq_ = *seq;
  event.time_ = *time;
  event.body_ = std::move(body);
  return event;
}

Json Event::json() const {
  JsonObject envelope{{"type", type()}, {"seq", seq_}, {"time", time_}};
  envelope["data"] = body_->data();
  if (body_->ignorable) envelope["ignorable"] = true;
  if (const auto* placed = placement()) {
    auto& operation = envelope["surfaceOp"] = "append";
    if (const auto& range = placed->replaces) {
      operation = JsonObject{{"op", "replace"}, {"start", range->start}, {"end", range->end}};
    }
    if (!placed->sources.empty()) envelope["sourceEventSeqs"] = to_json(placed->sources);
  }
  return envelope;
}

}  // namespace rein
