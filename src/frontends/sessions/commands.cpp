#include "frontends/sessions/commands.hpp"

namespace rein {

Task<Result<std::unique_ptr<LogReader>>> open_named_session(const Invoked& invoked) {
  auto& store = invoked.service<SessionStore>();
  const auto id = co_await resolve_session(store, invoked.arguments.text(kSessionId.name));
  co_return id ? co_await store.open(*id) : fail(id.error());
}

Task<Result<std::vector<std::string>>> resolve_sessions(SessionStore& store,
                                                        std::vector<std::string> names) {
  for (auto& name : names) {
    auto id = co_await resolve_session(store, name);
    if (!id) co_return fail(id.error());
    name = std::move(*id);
  }
  if (!names.empty()) {
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    co_return names;
  }
  co_return (co_await store.list({})).transform([&](const std::vector<StoredSession>& all) {
    for (const auto& session : all) names.push_back(session.id);
    return names;
  });
}

Task<Result<>> print_events(const Invoked& invoked, LogReader& log,
                            std::function<std::string(const Event&)> text_of) {
  const auto print_page = [&](const std::vector<Event>& page) {
    std::string text;
    for (const auto& event : page) text += text_of(event);
    return invoked.print(std::move(text));
  };
  co_return co_await for_each_page(log, print_page, invoked.stops.interrupt);
}

}  // namespace rein
