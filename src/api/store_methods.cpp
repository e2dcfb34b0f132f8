#include "api/store_methods.hpp"

#include "base/paths.hpp"
#include "session/history.hpp"

namespace rein {
namespace {

ListedSession listed(const SessionSummary& each) {
  return {each.stored.id, each.title,  each.cwd,    each.stored.updated_at,
          each.turns,     each.status, each.parent, each.owner};
}

ListedSession listed(const SearchHit& hit) {
  auto session = listed(hit.session);
  session.excerpt = hit.excerpt;
  return session;
}

template <class T>
Result<SessionList> page_of(const Result<Newest<T>>& found, std::size_t offset) {
  if (!found) return fail(found.error());
  SessionList list{.total = found->total};
  for (const auto& each : found->items | std::views::drop(offset))
    list.sessions.push_back(listed(each));
  return list;
}

Answer<ListSessions> list_sessions(const Scope& scope, ListSessions params, Stop stop) {
  const auto index = scope.borrow<SessionIndex>();
  if (!index)
    co_return fail(kBadConfig,
                   "Sessions cannot be listed, since the row session-index is disabled.");
  if (!params.cwd.empty() && !params.cwd.starts_with('/'))
    co_return fail(kInvalidParams, "cwd must be an absolute path.");
  const IndexQuery query{params.cwd.empty() ? "" : real_path(params.cwd),
                         params.offset + params.limit, std::move(stop)};
  if (params.words.empty()) co_return page_of(co_await index->list(query), params.offset);
  co_return page_of(co_await index->search(params.words, query), params.offset);
}

Answer<DeleteSession> delete_session(const Scope& scope, SessionStore& store, DeleteSession params,
                                     Stop /*stop*/) {
  auto removed = co_await remove_session(store, params.session_id);
  if (const auto index = scope.borrow<SessionIndex>(); index && removed)
    removed = (co_await index->tidy()).transform([](std::int64_t) {});
  co_return removed.transform([] { return Empty{}; });
}

Answer<ReadEvents> read_events(SessionStore& store, ReadEvents params, Stop stop) {
  const auto reader = co_await open_near(store, params.session_id, params.from);
  if (!reader) co_return fail(reader.error());
  EventPage page{.next_seq = params.from};
  while (page.events.size() < params.limit && !stop.requested()) {
    const auto events = co_await (*reader)->next_page();
    if (!events && page.events.empty()) co_return fail(events.error());
    if (!events || events->empty()) break;
    for (const auto& event : *events) {
      if (event.seq() < params.from || page.events.size() == params.limit) continue;
      page.next_seq = event.seq() + 1;
      if (params.has_chunks || event.type() != AssistantChunk::kType)
        page.events.push_back(event.json());
    }
  }
  co_return page;
}

}  // namespace

void add_store_methods(MethodTable& table, const Scope& scope, SessionStore& store) {
  table.add<ListSessions>("Lists or searches stored sessions, newest first.",
                          std::bind_front(list_sessions, std::cref(scope)));
  table.add<DeleteSession>("Deletes a session that is not open, with its subagents.",
                           std::bind_front(delete_session, std::cref(scope), std::ref(store)));
  table.add<ReadEvents>("Reads a stored log from a cursor. No events means its end.",
                        std::bind_front(read_events, std::ref(store)));
}

void ListedSession::describe(Fields<ListedSession>& fields) {
  fields.required("sessionId", &ListedSession::session_id);
  fields.required("title", &ListedSession::title);
  fields.required("cwd", &ListedSession::cwd);
  fields.required("updatedAt", &ListedSession::updated_at, "Milliseconds since 1970.");
  fields.required("turns", &ListedSession::turns);
  fields.required("status", &ListedSession::status,
                  "How its last turn ended, or open, new or unreadable.");
  fields.optional("parentSession", &ListedSession::parent, "What it is a fork of.");
  fields.optional("ownerSession", &ListedSession::owner, "What it is a subagent of.");
  fields.optional("excerpt", &ListedSession::excerpt);
}

void SessionList::describe(Fields<SessionList>& fields) {
  fields.required("sessions", &SessionList::sessions);
  fields.required("total", &SessionList::total);
}

void ListSessions::describe(Fields<ListSessions>& fields) {
  fields.optional("cwd", &ListSessions::cwd, "Only those of this folder.");
  fields.optional("words", &ListSessions::words, "Only those with a message that has them all.");
  fields.optional("offset", &ListSessions::offset).range(0, 100'000'000);
  fields.optional("limit", &ListSessions::limit).range(1, 100'000);
}

void DeleteSession::describe(Fields<DeleteSession>& fields) {
  fields.required("sessionId", &DeleteSession::session_id);
}

void EventPage::describe(Fields<EventPage>& fields) {
  fields.required("events", &EventPage::events);
  fields.required("nextSeq", &EventPage::next_seq);
}

void ReadEvents::describe(Fields<ReadEvents>& fields) {
  fields.required("sessionId", &ReadEvents::session_id);
  fields.optional("from", &ReadEvents::from).at_least(0);
  fields.optional("limit", &ReadEvents::limit).range(1, 100'000);
  fields.optional("chunks", &ReadEvents::has_chunks, "False leaves out assistant/chunk.");
}

}  // namespace rein
