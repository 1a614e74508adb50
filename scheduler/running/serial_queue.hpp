// Running jobs in order on one thread of their own.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

namespace tercet {

/// The thread starts with the first job. The destructor waits for all jobs.
class SerialQueue {
 public:
  SerialQueue() = default;
  SerialQueue(const SerialQueue&) = delete;
  SerialQueue& operator=(const SerialQueue&) = delete;
  ~SerialQueue();

  std::shared_future<void> push(std::packaged_task<void()> job);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> jobs_;
  bool is_closing_ = false;
  std::optional<pthread_t> thread_;
};

}  // namespace tercet
