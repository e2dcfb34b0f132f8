#include "frontends/serving/hub.hpp"

#include <sys/resource.h>

#include "api/reopen.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "frontends/opening.hpp"
#include "frontends/serving/options.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostSessions = 4096;
/// What the hub works out itself.
constexpr std::array kOwnParams{"restrictions", "keepModel", "keepEffort"};

/// Each session has a log, a sandbox and a connection, and the usual limit is 1,024.
void allow_many_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65'536));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// As if `rein run` had been started in `folder`. The process has its own.
void anchor_paths(SessionFlags& flags, const std::filesystem::path& folder) {
  for (auto& [flag, value] : flags.flags) {
    if (!value.empty() && (flag == "--add-dir" || flag == "--patch"))
      value = folder / with_home(value);
  }
}

Task<> unmount(std::unique_ptr<Mounted> tree) { co_await tree->close(); }

}  // namespace

Task<Result<std::unique_ptr<Hub>>> Hub::open(const Invoked& invoked) {
  allow_many_files();
  auto hub = std::make_unique<Hub>(invoked);
  const auto own = co_await hub->place_for(real_path(invoked.folder), {});
  if (!own) co_return fail(own.error());
  hub->own_ = *own;
  co_return hub;
}

Task<Result<std::shared_ptr<Hub::Place>>> Hub::place_for(std::string folder, SessionFlags flags) {
  JsonArray identity{Json(folder), flags.rows};
  for (const auto& [flag, value] : flags.flags)
    identity.emplace_back(formatted("{}={}", flag, value));
  const auto key = json_text(identity);
  auto place = places_[key].lock();
  if (!place) {
    place = {new Place, [this, key](Place* unused) {
               const std::unique_ptr<Place> owned(unused);
               places_.erase(key);
               if (owned->tree) unmounting_.spawn(unmount(std::move(owned->tree)));
             }};
    places_[key] = place;
    auto tree = co_await invoked_.mounter.mount(std::move(folder), std::move(flags));
    place->mounted = tree.transform([&](std::unique_ptr<Mounted>& mounted) {
      place->tree = std::move(mounted);
      place->api = place->tree->scope().require<Api>();
    });
    place->settled.notify();
  }
  while (!place->mounted) co_await place->settled.wait();
  co_return place->mounted.value().transform([&] { return place; });
}

Task<Result<std::string>> Hub::folder_for(std::string method, const JsonObject& params) {
  if (const auto& given = member(params, "cwd"); !given.is_null()) {
    std::error_code error;
    if (text_of(given).starts_with('/') && std::filesystem::is_directory(text_of(given), error))
      co_return real_path(text_of(given));
    co_return fail(kInvalidParams, "cwd must be the absolute path of a folder that exists.");
  }
  const auto here = real_path(invoked_.folder);
  if (method == CreateSession::kMethod) co_return here;
  const auto stored = co_await load_session(*own_scope().find<SessionStore>(),
                                            std::string(text_of(member(params, "sessionId"))));
  if (!stored) co_return fail(stored.error());
  if (can_go_on_in_its_folder(*stored)) co_return stored->state.cwd();
  co_return fail(
      kInvalidParams,
      R"(Session {} was imported, or its folder {} is gone. Say with "cwd" where it is to go on.)",
      stored->header.id, stored->state.cwd());
}

Task<Result<Json>> Hub::open_in(std::string method, JsonObject params, SessionFlags flags,
                                Stop stop) {
  const auto place = co_await place_for(std::string(text_of(params["cwd"])), flags);
  if (!place) co_return fail(place.error());
  auto& tree = *(*place)->tree;
  const auto& arguments = tree.arguments();
  params["restrictions"] = to_json(restrictions_in(arguments));
  if (method == ResumeSession::kMethod) {
    params["keepModel"] = !arguments.has("--model");
    params["keepEffort"] = !arguments.has("--effort");
  }
  auto info = co_await (*place)->api->call(method, params, stop);
  if (!info && info.error().code == kMoreRestricted) {
    const auto stored = co_await load_session(*tree.scope().find<SessionStore>(),
                                              std::string(text_of(params["sessionId"])));
    if (!stored) co_return fail(stored.error());
    // The command's flags are not about this session, so only its own options lift a restriction.
    Arguments own;
    for (const auto& [flag, value] : flags.flags) own.values[flag].push_back(value);
    flags.flags.append_range(inherited_flags(stored->state.restrictions(), own));
    params["keepRestrictions"] = false;
    co_return co_await open_in(std::move(method), std::move(params), std::move(flags),
                               std::move(stop));
  }
  if (!info) co_return info;
  auto session = from_json<SessionInfo>(*info).value();
  session.notes.append_range(tree.warnings());
  sessions_[session.session_id] = *place;
  co_return to_json(session);
}

Task<Result<Json>> Hub::open_session(std::string method, JsonObject params, Stop stop) {
  if (is_closing_) co_return fail(kAborted, "rein is closing.");
  if (sessions_.size() + opening_ >= kMostSessions)
    co_return fail("TOO_MANY_SESSIONS", "{} sessions are open. Close some.", kMostSessions);
  for (const auto* key : kOwnParams) {
    if (params.contains(key))
      co_return fail(kInvalidParams, R"("{}" is not a known name. Use "options".)",
                     std::string_view(key));
  }
  if (method == ResumeSession::kMethod && text_of(member(params, "sessionId")).empty())
    co_return fail(kInvalidParams, R"("sessionId" must be the id of a stored session.)");
  auto flags = flags_of(member(params, "options"), invoked_.mounter.options);
  if (!flags) co_return fail(flags.error());
  params.erase("options");
  const std::string chosen(method == CreateSession::kMethod ? text_of(member(params, "sessionId"))
                                                            : "");
  if (!chosen.empty() && (is_open(chosen) || !chosen_.insert(chosen).second))
    co_return fail("SESSION_EXISTS", "The session {} is open already.", chosen);
  ++opening_;
  const auto folder = co_await guarded([&] { return folder_for(method, params); });
  if (folder) {
    params["cwd"] = *folder;
    anchor_paths(*flags, *folder);
  }
  auto info = folder ? co_await guarded([&] { return open_in(method, params, *flags, stop); })
                     : fail(folder.error());
  chosen_.erase(chosen);
  --opening_;
  opened_.notify();
  co_return info;
}

std::shared_ptr<Hub::Place> Hub::place_of(std::string_view session_id) const {
  const auto found = sessions_.find(session_id);
  return found == sessions_.end() ? own_ : found->second;
}

Task<Result<Json>> Hub::call(std::string method, Json params, Stop stop) {
  if (params.is_null()) params.emplace_object();
  if (params.is_object() && (method == CreateSession::kMethod || method == ResumeSession::kMethod))
    co_return co_await open_session(std::move(method), std::move(params.get_object()),
                                    std::move(stop));
  const std::string id(text_of(member(params, "sessionId")));
  const auto place = place_of(id);
  auto reply = co_await place->api->call(method, std::move(params), std::move(stop));
  if (method == CloseSession::kMethod && (reply || reply.error().code != kInvalidParams) &&
      place_of(id) == place && !place->api->subscribe(id, 0))
    sessions_.erase(id);
  co_return reply;
}

JsonObject Hub::schema() const {
  auto methods = own_->api->schema();
  for (const auto method : {CreateSession::kMethod, ResumeSession::kMethod}) {
    auto& params = methods[method].at("params").as_object();
    auto& properties = params["properties"].as_object();
    for (const auto* key : kOwnParams) properties.erase(key);
    properties["options"] = options_schema(invoked_.mounter.options);
    params["required"] = method == CreateSession::kMethod ? JsonArray() : JsonArray(1, "sessionId");
  }
  return methods;
}

Result<std::shared_ptr<Subscription>> Hub::subscribe(std::string_view session_id, Seq from) {
  const auto place = place_of(session_id);
  return place->api->subscribe(session_id, from)
      .transform([&](const std::shared_ptr<Subscription>& subscription) {
        return std::shared_ptr<Subscription>(
            std::make_shared<std::pair<std::shared_ptr<Place>, std::shared_ptr<Subscription>>>(
                place, subscription),
            subscription.get());
      });
}

Result<> Hub::add_tool(std::string_view session_id, const ForeignTool& tool) {
  return place_of(session_id)->api->add_tool(session_id, tool);
}

Task<> Hub::close_session(std::string id) {
  if (const auto closed = co_await call(CloseSession{id});
      !closed && closed.error().code != kUnknownSession)
    report(closed.error());
}

Task<> Hub::close_sessions() {
  is_closing_ = true;
  co_await opened_.until([this] { return opening_ == 0; });
  TaskGroup closing;
  for (const auto& id : std::views::keys(sessions_)) closing.spawn(close_session(id));
  co_await closing.drain();
}

Task<> Hub::close() {
  co_await close_sessions();
  sessions_.clear();
  own_.reset();
  co_await unmounting_.drain();
}

}  // namespace rein
