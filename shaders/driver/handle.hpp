// Ownership of the objects of a GPU API, up to and past the start of process exit.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

namespace tercet {

/// From now on release_unless_exiting() releases nothing. The destructors of a driver's library run
/// at exit too, and calling it after them crashes.
void note_process_exit();
bool process_is_exiting();

/// Calls `release`, or during exit keeps it for good, so that leak checkers still see its objects.
void release_unless_exiting(std::function<void()> release) noexcept;

/// How many Handles own an object, so that a long run can be shown to leak none.
extern std::atomic<std::int64_t> live_handles;

/// Owns one object of a GPU API.
template <class T>
class Handle {
 public:
  Handle() = default;
  template <class Release>
  Handle(T value, Release release)
      : value_(value), release_([value, release = std::move(release)] { release(value); }) {
    ++live_handles;
  }

  Handle(Handle&& other) noexcept { swap(other); }
  Handle& operator=(Handle&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Handle() {
    if (!release_) return;
    release_unless_exiting(std::move(release_));
    --live_handles;
  }

  const T& get() const { return value_; }
  explicit operator bool() const { return static_cast<bool>(release_); }

 private:
  void swap(Handle& other) noexcept {
    std::swap(value_, other.value_);
    release_.swap(other.release_);
  }

  T value_{};
  std::function<void()> release_;
};

}  // namespace tercet
