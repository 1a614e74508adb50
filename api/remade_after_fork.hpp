// An object with locks or threads of its own, which a forked child can still use.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "core/base/forks.hpp"

namespace tercet {

/// A child inherits the object as it is if that was idle at the fork, and so shares its memory.
/// Otherwise its locks may be held for good: the child leaves it alone, and makes another.
template <class T>
class RemadeAfterFork {
  struct Holder {
    explicit Holder(std::unique_ptr<T> made) : value(std::move(made)) {}
    bool is_inherited() const { return depth != fork_depth(); }
    bool is_idle() const { return users == 0 && !has_thread; }

    std::unique_ptr<T> value;
    std::atomic<int> depth{fork_depth()};
    std::atomic<int> users{0};
    std::atomic<bool> has_thread{false};
  };

 public:
  /// The object is busy while one of these lives.
  class Use {
   public:
    explicit Use(Holder& holder) : holder_(holder) { ++holder_.users; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { --holder_.users; }

    T* operator->() const { return holder_.value.get(); }
    /// It is busy from now on.
    void note_thread() const { holder_.has_thread = true; }

   private:
    Holder& holder_;
  };

  explicit RemadeAfterFork(std::function<std::unique_ptr<T>()> make)
      : make_(std::move(make)), current_(new Holder(make_())) {}
  RemadeAfterFork(const RemadeAfterFork&) = delete;
  RemadeAfterFork& operator=(const RemadeAfterFork&) = delete;
  ~RemadeAfterFork() {
    Holder* const holder = current_;
    if (!holder->is_inherited() || holder->is_idle()) delete holder;
  }

  Use use() {
    Holder* holder = current_;
    if (!holder->is_inherited()) return Use(*holder);
    if (holder->is_idle()) {
      holder->depth = fork_depth();
    } else if (auto fresh = std::make_unique<Holder>(make_());
               current_.compare_exchange_strong(holder, fresh.get())) {
      holder = fresh.release();
    }
    return Use(*holder);
  }

 private:
  std::function<std::unique_ptr<T>()> make_;
  std::atomic<Holder*> current_;
};

}  // namespace tercet
