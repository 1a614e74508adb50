// Running one kernel on several threads, through the same contract that applications use.
#pragma once

#include <functional>

#include "core/backend.hpp"

namespace tercet {

inline constexpr int kMaxThreads = 256;

/// Runs the kernel's whole window on the calling thread and up to `threads` - 1 others, which take
/// chunks as they come free. The process has one pool: a caller that finds it busy works alone.
void run_kernel(const DeviceKernel& kernel, const Bindings& bindings, int threads);

/// While it lives, this thread's kernels are shared among the threads of another runtime, whose
/// workers would otherwise spin beside the pool's.
class BorrowedThreads {
 public:
  /// Calls `work`, which does not throw, with each number below `count`, on as many threads as it
  /// likes.
  using ForEach = std::function<void(int count, const std::function<void(int)>& work)>;

  explicit BorrowedThreads(ForEach for_each);
  BorrowedThreads(const BorrowedThreads&) = delete;
  BorrowedThreads& operator=(const BorrowedThreads&) = delete;
  ~BorrowedThreads();

 private:
  ForEach for_each_;
  const ForEach* outer_;
};

}  // namespace tercet
