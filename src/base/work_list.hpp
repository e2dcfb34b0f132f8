#pragma once

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace rein {

/// Jobs that may add jobs. The calling thread works alone until there is enough to share.
template <class Job>
class WorkList {
 public:
  /// `worth_sharing` is how many jobs make that worth the start of more threads.
  explicit WorkList(std::size_t worth_sharing) : worth_sharing_(worth_sharing) {}

  void add(Job job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    ++added_;
    changed_.notify_one();
  }

  /// Returns when every job is done, and throws what any of them threw.
  template <class Work>
  void run(const Work& work) {
    constexpr unsigned kMostThreads = 8;
    {
      std::vector<std::jthread> helpers;
      bool is_shared = false;
      while (do_one(work)) {
        if (is_shared || added_ < worth_sharing_) continue;
        is_shared = true;
        for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), kMostThreads); ++i) {
          helpers.emplace_back([&] {
            while (do_one(work)) {
            }
          });
        }
      }
    }
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  template <class Work>
  bool do_one(const Work& work) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !jobs_.empty() || running_ == 0; });
    if (jobs_.empty()) return false;
    auto job = std::move(jobs_.back());
    jobs_.pop_back();
    ++running_;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      work(job);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    if (thrown) thrown_ = thrown;
    if (--running_ == 0 && jobs_.empty()) changed_.notify_all();
    return true;
  }

  std::size_t worth_sharing_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> jobs_;
  std::size_t added_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr thrown_;
};

}  // namespace rein
