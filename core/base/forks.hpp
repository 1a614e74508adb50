// Telling what this process made from what it inherited through fork(). A child has only the thread
// that forked: every other is gone, and any lock that one held stays held.
#pragma once

#include <pthread.h>

#include <mutex>
#include <string_view>

namespace tercet {

/// How many fork() calls lie between the process that loaded the library and this one.
int fork_depth() noexcept;

/// Remembers the process that made it.
class ProcessStamp {
 public:
  bool is_inherited() const noexcept { return depth_ != fork_depth(); }

 private:
  int depth_ = fork_depth();
};

/// This process's one T. A child starts with a new one, and leaves its parent's untouched. It is
/// never destroyed, so it may be used during exit.
template <class T>
T& process_local() {
  static T* object = [] {
    pthread_atfork(nullptr, nullptr, [] { object = new T; });
    return new T;
  }();
  return *object;
}

/// Throws DeviceFailure, for a GPU or an API whose driver was loaded in the parent.
[[noreturn]] void fail_after_fork(std::string_view device);

/// False in a child that was forked after any GPU driver was loaded. A driver's threads do not
/// survive fork(), so a call of it may wait for good; and the two APIs' drivers may share
/// libraries.
bool can_use_gpu_drivers() noexcept;

/// Before loading a driver of `api`, or calling one. Throws unless can_use_gpu_drivers().
void claim_gpu_drivers(std::string_view api);

/// fork() waits for this lock, so a child finds it free and what it guards whole. It is for a few
/// instructions at a time: its holder must wait for nothing else.
std::mutex& fork_safe_mutex() noexcept;

}  // namespace tercet
