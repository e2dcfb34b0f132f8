#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "async/condition.hpp"
#include "async/event_loop.hpp"
#include "async/stop.hpp"
#include "async/task_group.hpp"
#include "kernel/events.hpp"

namespace rein {

/// Points into a scope and keeps that scope from being cleaned up. Hold one for the length of a
/// call, on the loop thread: `Scope::close` waits for it.
template <class T>
using Leased = std::shared_ptr<T>;

/// A lifetime. Whatever is registered through a scope is undone when it closes.
///
/// Some scopes are also *levels* (the root, an agent), which decide who sees what. A plugin's scope
/// shares the level that it was mounted on. From any scope, the nearest level's service or tool
/// wins, and an event reaches the listeners of every level up to the root.
class Scope : public std::enable_shared_from_this<Scope> {
  struct Key {};

 public:
  /// Is told of failures that have no caller, such as an observer's.
  using Reporter = std::function<void(std::string_view scope, const Error& error)>;

  Scope(Key /*key*/, std::shared_ptr<Scope> parent, std::string name, bool is_level);

  /// The owner must await `close`.
  static std::shared_ptr<Scope> root(Reporter reporter);
  /// A child on this scope's level. `rank` orders its listeners and registrations.
  std::shared_ptr<Scope> attach(std::string name, std::size_t rank = 0);
  /// A child that is a level of its own.
  std::shared_ptr<Scope> nest(std::string name);

  const std::string& name() const { return name_; }
  std::size_t rank() const { return rank_; }
  const Scope& level() const { return *level_; }
  /// The next level towards the root, or null.
  const Scope* outer_level() const { return level_->parent_ ? level_->parent_->level_ : nullptr; }
  /// False once closing has hidden what it registered.
  bool is_open() const { return leases_ != nullptr; }
  /// Requested when the scope or one around it closes.
  Stop stop() const { return stop_.stop(); }

  /// Registers an effect's undoing. They run newest first.
  void defer(Callback undo);

  /// Makes an object that lives as long as the scope.
  template <class T, class... Args>
  T& own(Args&&... args) {
    auto object = std::make_unique<T>(std::forward<Args>(args)...);
    auto& reference = *object;
    defer([object = std::move(object)] {});
    return reference;
  }

  /// Runs `task` until it ends. It must end soon after `stop()`; an exception is reported.
  void spawn(Task<> task);

  template <class T>
  Leased<T> lease(T* object) const {
    return is_open() ? Leased<T>(leases_, object) : nullptr;
  }

  /// Offers `service` to this level and those inside it.
  Result<> provide(std::string_view name, std::shared_ptr<void> service);
  bool offers(std::string_view service) const { return provider_of(service) != nullptr; }

  /// The nearest provider's service, or null. It outlives this scope, which now closes before it.
  void* require(std::string_view service);
  template <class Service>
  Service* require() {
    return static_cast<Service*>(require(Service::kService));
  }

  /// Whether closing this scope would first close one of that name.
  bool is_needed_by(std::string_view name) const;

  /// As `require`, for a service that may be absent or come later. It is only for the call in
  /// progress.
  template <class Service>
  Service* find() const {
    const auto* provided = provider_of(Service::kService);
    return provided ? static_cast<Service*>(provided->service) : nullptr;
  }

  /// The same for a call that may wait: its provider stays until the lease ends.
  template <class Service>
  Leased<Service> borrow() const {
    const auto* provided = provider_of(Service::kService);
    return provided ? provided->owner->lease(static_cast<Service*>(provided->service)) : nullptr;
  }

  /// Listeners are called by phase, then outer level first, then by rank.
  template <class Event>
  void on(const Event& event, Event::Listener listener, Phase phase = Phase::normal) {
    listen(&event, &own<typename Event::Listener>(std::move(listener)), phase);
  }

  struct Listening {
    Leased<void> listener;
    const Scope* owner;
    Phase phase;
  };
  /// Who hears `event` from here, in order. The functions of dispatch.hpp call them.
  std::vector<Listening> listeners(const void* event) const;

  void report(const Error& error) const;

  /// Closes its dependents, hides what it registered, requests its stop, waits for its tasks and
  /// leases, closes its children and undoes its effects. Any number of callers may await it, but
  /// not one of its own tasks or listeners.
  Task<> close();

 private:
  enum class State : std::uint8_t { open, closing, closed };
  struct Provided {
    Scope* owner;
    void* service;
  };
  struct Registered {
    const Scope* owner;
    void* listener;
    Phase phase;
  };

  std::shared_ptr<Scope> add_child(std::string name, bool is_level);
  void listen(const void* event, void* listener, Phase phase);
  const Provided* provider_of(std::string_view service) const;
  Task<> reporting(Task<> task) const;

  std::shared_ptr<Scope> parent_;
  Scope* level_;
  std::string name_;
  std::size_t rank_ = 0;
  Reporter reporter_;

  State state_ = State::open;
  StopSource stop_;
  TaskGroup tasks_;
  Condition changed_;
  bool leased_ = true;
  std::shared_ptr<void> leases_;
  std::vector<std::shared_ptr<Scope>> children_;
  std::vector<Scope*> dependents_;
  std::vector<Callback> effects_;

  // Only a level uses these.
  std::map<std::string, Provided, std::less<>> services_;
  std::map<const void*, std::vector<Registered>> listeners_;
};

}  // namespace rein
