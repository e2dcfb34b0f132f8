#include "session/rows.hpp"

#include <array>

#include "session/core_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kShortestRun = 3;

/// The row type for each kind of delta, in the order of `Chunk`.
constexpr std::array<std::string_view, 3> kRunTypes{"text-chunks", "reasoning-chunks",
                                                    "tool-call-chunks"};

/// A delta, as what it shares with the rest of its run and its own piece of text.
struct Delta {
  struct Shared {
    std::size_t kind;
    StepId step;
    int index;
    std::string_view id;
    std::string_view name;
    bool operator==(const Shared&) const = default;
  } shared;
  std::string_view piece;
  std::shared_ptr<const AssistantChunk> owner;
};

std::optional<Delta> delta_of(const Event& event) {
  auto data = event.as<AssistantChunk>();
  if (!data) return std::nullopt;
  const auto kind = data->chunk.index();
  if (const auto* text = std::get_if<TextDelta>(&data->chunk)) {
    return Delta{{kind, *data, text->index}, text->text, std::move(data)};
  }
  if (const auto* reasoning = std::get_if<ReasoningDelta>(&data->chunk)) {
    return Delta{{kind, *data, reasoning->index}, reasoning->text, std::move(data)};
  }
  if (const auto* call = std::get_if<ToolCallDelta>(&data->chunk)) {
    return Delta{
        {kind, *data, call->index, call->id, call->name}, call->arguments, std::move(data)};
  }
  return std::nullopt;
}

std::string_view pieces_key(std::string_view type) {
  return type == kRunTypes[2] ? "args" : "texts";
}

Chunk chunk_of(std::string_view type, const Json& data, std::string piece) {
  const auto index = static_cast<int>(integer_of(member(data, "index")).value_or(0));
  if (type == kRunTypes[0]) return TextDelta{index, std::move(piece)};
  if (type == kRunTypes[1]) return ReasoningDelta{index, std::move(piece)};
  return ToolCallDelta{index, std::string(text_of(member(data, "id"))),
                       std::string(text_of(member(data, "name"))), std::move(piece)};
}

Result<> unpack_run(const Json& row, std::string_view type, std::vector<Event>& events) {
  const auto& data = member(row, "data");
  auto seq = integer_of(member(row, "seq0"));
  auto time = integer_of(member(row, "time0"));
  const auto step = from_json<StepStart>(data, UnknownKeys::ignore);
  const auto gaps = from_json<std::vector<std::int32_t>>(member(data, "dt"));
  auto pieces = from_json<std::vector<std::string>>(member(data, pieces_key(type)));
  if (!seq || !time || !step || !gaps || !pieces || pieces->size() != gaps->size() + 1) {
    return fail("BAD_EVENT", "a {} row is incomplete", type);
  }
  for (std::size_t i = 0; i < pieces->size(); ++i) {
    if (i > 0) *time += (*gaps)[i - 1];
    events.emplace_back((*seq)++, *time,
                        AssistantChunk{*step, chunk_of(type, data, std::move((*pieces)[i]))});
  }
  return {};
}

}  // namespace

Json take_row(std::span<const Event>& events) {
  const auto& first = events.front();
  const auto opening = delta_of(first);
  JsonArray pieces;
  JsonArray gaps;
  for (std::size_t i = 0; opening && i < events.size(); ++i) {
    const auto delta = delta_of(events[i]);
    const auto gap = i > 0 ? events[i].time() - events[i - 1].time() : 0;
    if (!delta || delta->shared != opening->shared || !std::in_range<std::int32_t>(gap)) break;
    pieces.emplace_back(delta->piece);
    if (i > 0) gaps.emplace_back(gap);
  }
  if (!opening || pieces.size() < kShortestRun) {
    events = events.subspan(1);
    return first.json();
  }
  events = events.subspan(pieces.size());
  const auto& [kind, step, index, id, name] = opening->shared;
  JsonObject data{{"turn", step.turn}, {"step", step.step}, {"index", index}};
  if (!id.empty()) data["id"] = id;
  if (!name.empty()) data["name"] = name;
  data["dt"] = std::move(gaps);
  data[pieces_key(kRunTypes.at(kind))] = std::move(pieces);
  JsonObject row{{"type", kRunTypes.at(kind)}, {"seq0", first.seq()}, {"time0", first.time()}};
  row["data"] = std::move(data);
  return row;
}

Result<> unpack_row(Json row, std::vector<Event>& events) {
  const auto type = text_of(member(row, "type"));
  if (std::ranges::contains(kRunTypes, type)) return unpack_run(row, type, events);
  return Event::parse(std::move(row)).transform([&](Event event) {
    events.push_back(std::move(event));
  });
}

}  // namespace rein
