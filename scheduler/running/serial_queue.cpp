#include "scheduler/running/serial_queue.hpp"

#include "scheduler/threads/cores.hpp"
#include "scheduler/threads/own_threads.hpp"

namespace tercet {

SerialQueue::~SerialQueue() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  if (thread_) pthread_join(*thread_, nullptr);
}

std::shared_future<void> SerialQueue::push(std::packaged_task<void()> job) {
  std::shared_future<void> done = job.get_future();
  const std::scoped_lock lock(mutex_);
  if (!thread_)
    thread_ = start_own_thread("tercet session", usable_cores().big, [this] { serve(); });
  jobs_.push_back(std::move(job));
  changed_.notify_one();
  return done;
}

void SerialQueue::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::packaged_task<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace tercet
