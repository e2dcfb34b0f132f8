#include "frontends/sdk/dsh_dialect.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "frontends/serving/content.hpp"
#include "session/history.hpp"

namespace rein::sdk {
namespace {

constexpr std::string_view kGetFolder = "session/working-directory/get";
constexpr std::string_view kSetFolder = "session/working-directory/set";

bool is_folder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

}  // namespace

Task<Result<>> DshDialect::initialize(Json params) {
  JsonObject opening{{"cwd", member(params, "cwd")}};
  if (const auto given = text_of(member(params, "provider")); !given.empty()) {
    const std::string provider(given == "deepseek-official" ? "deepseek" : given);
    const auto known = co_await hub_.call(ListProviders{});
    if (!known) co_return fail(known.error());
    const std::vector names(std::from_range,
                            known->providers | std::views::transform(&ProviderInfo::provider));
    if (!std::ranges::contains(names, provider))
      co_return fail(kInvalidParams, "There is no provider \"{}\". {}", provider,
                     suggestion(provider, names));
    opening["model"] = JsonObject{{"provider", provider},
                                  {"model", member(params, "model")},
                                  {"reasoningEffort", member(params, "reasoningEffort")},
                                  {"maxTokens", member(params, "maxTokens")}};
    if (const auto model = from_json<CallConfig>(opening["model"]); !model)
      co_return fail(kInvalidParams, "initialize: {}", model.error().message());
  }
  opening_ = std::move(opening);
  co_return {};
}

bool DshDialect::takes(std::string_view method, const Json& params) const {
  return method == kGetFolder || method == kSetFolder ||
         (method == SendPrompt::kMethod && !member(params, "contentBlocks").is_null()) ||
         (method == ResumeSession::kMethod && opening_ && params.is_object() &&
          params.get_object().size() == 1);
}

Task<Result<>> DshDialect::open(std::string_view method, JsonObject params) {
  const auto info = co_await hub_.call(std::string(method), std::move(params), {});
  if (!info) co_return fail(info.error());
  const auto session = from_json<SessionInfo>(*info).value();
  co_return feeds_.open({session.session_id, session.next_seq}).transform([](auto&&) {});
}

Task<Result<>> DshDialect::ensure_open(std::string id) {
  if (id.empty()) co_return fail(kInvalidParams, R"("sessionId" is required, and missing.)");
  co_await opened_.until([&] { return !being_opened_.contains(id); });
  if (hub_.is_open(id)) co_return {};
  auto params = opening_.value_or(JsonObject());
  params["sessionId"] = id;
  being_opened_.insert(id);
  const auto opened = co_await open(CreateSession::kMethod, std::move(params));
  being_opened_.erase(id);
  opened_.notify();
  co_return opened;
}

/// One that had moved gets its first folder back, unless that is more than the client's own.
Task<Result<>> DshDialect::resume(std::string id) {
  if (hub_.is_open(id)) co_return {};
  JsonObject params{{"sessionId", id}, {"model", member(opening_.value(), "model")}};
  const auto stored = co_await load_session(*hub_.own_scope().find<SessionStore>(), id);
  if (!stored) co_return fail(stored.error());
  const auto& origin = stored->header.cwd;
  const auto& folder = stored->state.cwd();
  if (const auto own = text_of(member(opening_.value(), "cwd"));
      folder != origin && stored->header.imported_from.empty() && own.starts_with('/') &&
      is_within(folder, origin) && is_within(real_path(origin), real_path(own))) {
    origins_[id] = origin;
    params["cwd"] = is_folder(folder) ? folder : origin;
    params["options"] = JsonObject{{"addDir", origin}};
  }
  co_return co_await open(ResumeSession::kMethod, std::move(params));
}

Task<Result<Json>> DshDialect::prompt(std::string id, Json blocks, Stop stop) {
  const auto message = prompt_of(id, blocks);
  const auto opened = message ? co_await ensure_open(id) : fail(message.error());
  if (opened && origins_.contains(id)) std::ignore = co_await move(id, ".");
  co_return opened
      ? co_await hub_.call(std::string(SendPrompt::kMethod), to_json(*message), std::move(stop))
      : fail(opened.error());
}

/// A session is tied to its folder, so it is opened again in the new one, with the first still
/// writable. That keeps its rights only within the first. "." stays, unless that folder is gone.
Task<Result<Json>> DshDialect::move(std::string id, std::string path) {
  const auto status = co_await hub_.call(GetStatus{id});
  if (!status) co_return fail(status.error());
  const auto origin = origins_.contains(id) ? origins_.at(id) : status->cwd;
  const std::string folder = path == "." && !is_folder(status->cwd)
                                 ? origin
                                 : real_path(std::filesystem::path(status->cwd) / path);
  if (folder == status->cwd) co_return JsonObject{{"cwd", folder}};
  if (!is_within(folder, origin) || !is_folder(folder))
    co_return fail(kInvalidParams, "A session can move only to a folder in {}, where it began.",
                   origin);
  if (status->is_running)
    co_return fail(kBadConfig, "The agent is working. Move it when it is idle.");
  origins_[id] = origin;
  const JsonObject params{{"sessionId", id},
                          {"cwd", folder},
                          {"model", to_json(status->model)},
                          {"options", JsonObject{{"addDir", origin}}}};
  const auto opened = co_await reopen(
      status->next_seq == 0 ? CreateSession::kMethod : ResumeSession::kMethod, params);
  co_return opened.transform([&] { return Json(JsonObject{{"cwd", folder}}); });
}

/// A prompt that comes meanwhile waits, and does not take the session for a new one.
Task<Result<>> DshDialect::reopen(std::string_view method, JsonObject params) {
  const std::string id(text_of(params["sessionId"]));
  being_opened_.insert(id);
  const auto closed = co_await hub_.call(CloseSession{id});
  Result<> opened;
  if (closed) opened = co_await open(method, std::move(params));
  being_opened_.erase(id);
  opened_.notify();
  if (!closed) co_return fail(closed.error());
  co_return opened;
}

Task<Result<Json>> DshDialect::call(std::string method, Json params, Stop stop) {
  const std::string id(text_of(member(params, "sessionId")));
  if (method == SendPrompt::kMethod)
    co_return co_await prompt(id, member(params, "contentBlocks"), std::move(stop));
  if (method == ResumeSession::kMethod)
    co_return (co_await resume(id)).transform([] { return Json(JsonObject()); });
  if (const auto opened = co_await ensure_open(id); !opened) co_return fail(opened.error());
  co_return co_await move(
      id, method == kSetFolder ? std::string(text_of(member(params, "path"))) : ".");
}

}  // namespace rein::sdk
