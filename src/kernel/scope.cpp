#include "kernel/scope.hpp"

#include <algorithm>
#include <stdexcept>

namespace rein {

Scope::Scope(Key /*key*/, std::shared_ptr<Scope> parent, std::string name, bool is_level)
    : parent_(std::move(parent)),
      level_(is_level ? this : parent_->level_),
      name_(std::move(name)),
      stop_(parent_ ? parent_->stop() : Stop()),
      leases_(&leased_, [this](bool* leased) {
        *leased = false;
        changed_.notify();
      }) {}

std::shared_ptr<Scope> Scope::root(Reporter reporter) {
  auto scope = std::make_shared<Scope>(Key{}, nullptr, "root", true);
  scope->reporter_ = std::move(reporter);
  return scope;
}

std::shared_ptr<Scope> Scope::add_child(std::string name, bool is_level) {
  if (state_ == State::closed) throw std::logic_error("scope " + name_ + " is closed");
  return children_.emplace_back(
      std::make_shared<Scope>(Key{}, shared_from_this(), std::move(name), is_level));
}

std::shared_ptr<Scope> Scope::attach(std::string name, std::size_t rank) {
  auto child = add_child(std::move(name), false);
  child->rank_ = rank;
  return child;
}

std::shared_ptr<Scope> Scope::nest(std::string name) { return add_child(std::move(name), true); }

void Scope::defer(Callback undo) {
  if (state_ == State::closed) throw std::logic_error("scope " + name_ + " is closed");
  effects_.push_back(std::move(undo));
}

Task<> Scope::reporting(Task<> task) const {
  try {
    co_await task;
  } catch (...) {
    report(current_exception_error().error());
  }
}

void Scope::spawn(Task<> task) {
  if (state_ == State::closed) throw std::logic_error("scope " + name_ + " is closed");
  tasks_.spawn(reporting(std::move(task)));
}

void Scope::report(const Error& error) const {
  const auto* top = this;
  while (top->parent_) top = top->parent_.get();
  top->reporter_(name_, error);
}

Result<> Scope::provide(std::string_view name, std::shared_ptr<void> service) {
  const auto [entry, added] = level_->services_.emplace(name, Provided{this, service.get()});
  if (!added) {
    return fail(kBadConfig, R"(The service "{}" already comes from "{}".)", name,
                entry->second.owner->name());
  }
  defer([this, entry, service = std::move(service)] { level_->services_.erase(entry); });
  return {};
}

const Scope::Provided* Scope::provider_of(std::string_view service) const {
  for (const auto* at = &level(); at; at = at->outer_level()) {
    const auto found = at->services_.find(service);
    if (found != at->services_.end() && found->second.owner->state_ == State::open) {
      return &found->second;
    }
  }
  return nullptr;
}

void* Scope::require(std::string_view service) {
  const auto* provided = provider_of(service);
  if (!provided) return nullptr;
  provided->owner->dependents_.push_back(this);
  defer([this, owner = provided->owner] { std::erase(owner->dependents_, this); });
  return provided->service;
}

bool Scope::is_needed_by(std::string_view name) const {
  return name_ == name || std::ranges::any_of(dependents_, [&](const Scope* each) {
           return each->is_needed_by(name);
         });
}

void Scope::listen(const void* event, void* listener, Phase phase) {
  auto& list = level_->listeners_[event];
  const auto later =
      std::ranges::find_if(list, [&](auto& each) { return each.owner->rank_ > rank_; });
  list.insert(later, {.owner = this, .listener = listener, .phase = phase});
  defer([&list, listener] {
    std::erase_if(list, [&](const Registered& each) { return each.listener == listener; });
  });
}

std::vector<Scope::Listening> Scope::listeners(const void* event) const {
  const auto* outer = outer_level();
  auto result = outer ? outer->listeners(event) : std::vector<Listening>();
  const auto found = level_->listeners_.find(event);
  if (found == level_->listeners_.end()) return result;
  result.reserve(result.size() + found->second.size());
  for (const auto& [owner, listener, phase] : found->second) {
    if (!owner->is_open()) continue;
    result.insert(std::ranges::upper_bound(result, phase, {}, &Listening::phase),
                  {.listener = owner->lease(listener), .owner = owner, .phase = phase});
  }
  return result;
}

Task<> Scope::close() {
  const auto self = shared_from_this();
  if (state_ != State::open) {
    co_await changed_.until([this] { return state_ == State::closed; });
    co_return;
  }
  state_ = State::closing;
  while (!dependents_.empty()) co_await dependents_.back()->close();

  leases_.reset();
  stop_.request({.kind = StopCause::kDisposed});
  co_await changed_.until([this] { return !leased_; });
  co_await tasks_.drain();
  while (!children_.empty()) co_await children_.back()->close();
  co_await tasks_.drain();  // A child's clean-up may have spawned more.

  state_ = State::closed;
  while (!effects_.empty()) {
    auto undo = std::move(effects_.back());
    effects_.pop_back();
    try {
      undo();
    } catch (...) {
      report(current_exception_error().error());
    }
  }
  if (parent_) std::erase(parent_->children_, self);
  changed_.notify();
}

}  // namespace rein
