#include "plugins/bridges/mcp/server_tools.hpp"

#include "kernel/dispatch.hpp"
#include "plugins/bridges/mcp/content.hpp"
#include "plugins/bridges/mcp/wire/mirrored_headers.hpp"
#include "seams/redaction.hpp"
#include "seams/sandbox.hpp"

namespace rein::mcp {
namespace {

/// How long a result waits for the new list, if its call has changed that.
constexpr Duration kRelistWait = std::chrono::seconds(2);

/// The server judges the rest, by whichever dialect of JSON Schema it speaks.
Reading check_required(const Json& schema, const Json& arguments) {
  const auto* required = member(schema, "required").if_array();
  if (!required) return {};
  for (const auto& name : *required) {
    if (name.is_string() && !arguments.get_object().contains(text_of(name)))
      return std::unexpected(FieldError{std::string(text_of(name)), "is required."});
  }
  return {};
}

/// What it was made from may be old, or a guess. So a call goes by what the running server says.
class ServerTool final : public Tool {
 public:
  ServerTool(Services& services, Server& server, std::string_view name, Offer offer)
      : Tool(ToolSchema::of(name, offer.description, std::move(offer.input_schema)),
             offer.is_read_only ? ToolMode::parallel : ToolMode::exclusive, Effect::anything,
             Exposure::listed),
        services_(services),
        server_(server),
        output_schema_(std::move(offer.output_schema)) {}

  Json value_schema() const override {
    JsonObject properties{
        {"content", JsonObject{{"type", "array"}}},
        {"structuredContent", output_schema_.is_object() ? output_schema_ : Json(JsonObject())}};
    return JsonObject{{"type", "object"},
                      {"properties", std::move(properties)},
                      {"required", JsonArray(1, "content")}};
  }

  Reading check(const Json& /*arguments*/) const override { return {}; }

  Task<Result<ToolOutput>> run(ToolCall& call) const override {
    const auto lease = services_.scope.lease(this);
    auto ready = permitted(call, server_.is_current() ? nullptr : server_.catalog().get());
    if (ready) ready = co_await server_.ready(call.stop);
    if (ready) ready = permitted(call, server_.catalog().get());
    if (!ready) co_return fail(ready.error());
    const auto offer = server_.catalog()->find(call.name);
    if (!offer) co_return unknown_tool(call.name, server_.catalog()->names);
    if (const auto checked = check_required(offer->input_schema, call.arguments); !checked) {
      co_return fail(kInvalidArguments,
                     "The parameter {} Nothing ran: correct it and call {} again.",
                     checked.error().message(), call.name);
    }
    auto result = offer->method == "resources/list" ? co_await list_resources(call.stop)
                                                    : co_await request(*offer, call);
    if (!result) co_return fail(result.error());
    if (server_.is_awaited()) {
      const Deadline deadline(kRelistWait, call.stop);
      std::ignore = co_await server_.ready(deadline.stop());
    }
    co_return co_await output_of(services_, call, std::move(*result));
  }

 private:
  Result<> permitted(const ToolCall& call, const Catalog* catalog) const {
    const auto* sandbox = services_.scope.find<Sandbox>();
    const bool only_reads =
        sandbox ? sandbox->mode_of(call.agent) == SandboxMode::read_only : is_read_only(call.agent);
    const auto offer = catalog && only_reads ? catalog->find(call.name) : std::nullopt;
    if (!offer || offer->is_read_only) return {};
    return fail(
        kDenied,
        "You can only read for now, and its server does not mark {} as read-only. Nothing ran.",
        call.name);
  }

  void show_progress(Agent& agent, std::string_view line) const {
    auto text = formatted("{}\n", line);
    hide_secrets(agent.session(), services_.credentials, text);
    emit(agent.scope(), kToolOutput, text);
  }

  Task<Result<Json>> request(const Offer& offer, ToolCall& call) const {
    const bool is_resource = offer.method == "resources/read";
    Request request{offer.method,
                    {{"name", offer.name}, {"arguments", call.arguments}},
                    argument_headers(offer.input_schema, call.arguments)};
    if (is_resource) request.params = {{"uri", member(call.arguments, "uri")}};
    auto result = co_await server_.request(
        std::move(request), offer.is_read_only,
        std::bind_front(&ServerTool::show_progress, this, std::ref(call.agent)), call.stop);
    if (!result || !is_resource) co_return result;
    JsonArray blocks;
    if (const auto* contents = member(*result, "contents").if_array()) {
      for (const auto& each : *contents)
        blocks.emplace_back(JsonObject{{"type", "resource"}, {"resource", each}});
    }
    co_return JsonObject{{"content", std::move(blocks)}};
  }

  Task<Result<Json>> list_resources(Stop stop) const {
    auto links = co_await server_.list("resources/list", "resources", stop);
    if (!links) co_return fail(links.error());
    // Many servers have no templates, and answer with an error.
    const auto templates =
        (co_await server_.list("resources/templates/list", "resourceTemplates", stop))
            .value_or(JsonArray());
    links->insert(links->end(), templates.begin(), templates.end());
    for (auto& link : *links) {
      member_to_change(link, "type") =
          member(link, "uriTemplate").is_null() ? "resource_link" : "resource_template";
    }
    co_return JsonObject{{"content", std::move(*links)}};
  }

  Services& services_;
  Server& server_;
  Json output_schema_;
};

}  // namespace

std::span<const std::string> ServerTools::names() const {
  return server_.catalog() ? server_.catalog()->names : std::span<const std::string>();
}

std::shared_ptr<Tool> ServerTools::find(std::string_view name) {
  if (made_from_ != server_.catalog()) made_.clear();
  made_from_ = server_.catalog();
  if (const auto found = made_.find(name); found != made_.end()) return found->second;
  const bool is_listed = std::ranges::binary_search(names(), name);
  if (!is_listed && server_.is_current()) return nullptr;
  auto offer = is_listed ? made_from_->find(name) : std::nullopt;
  auto tool = std::make_shared<ServerTool>(
      services_, server_, name,
      std::move(offer).value_or(Offer{.input_schema = JsonObject{{"type", "object"}}}));
  if (is_listed) made_.emplace(name, tool);
  return tool;
}

std::string_view ServerTools::obstacle() const {
  if (server_.catalog()) return "";
  return server_.has_failed() ? "unavailable" : "starting";
}

Task<Result<>> ServerTools::settle(Stop stop) {
  if (server_.catalog() && !server_.is_awaited()) co_return {};
  co_return co_await server_.ready(std::move(stop));
}

std::string_view ServerTools::guidance() const {
  return server_.catalog() ? std::string_view(server_.catalog()->instructions) : "";
}

}  // namespace rein::mcp
