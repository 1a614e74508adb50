// A child process that sends lines, so that a driver's crash or hang ends only that process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace tercet::conformance {

/// It is forked, so the caller must never have opened a GPU: a driver's threads and locks do not
/// survive that.
class Worker {
 public:
  using Send = std::function<void(const std::string& line)>;

  explicit Worker(const std::function<void(const Send&)>& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Kills it, if it still runs.
  ~Worker();

  /// Empty if the process ends or the time runs out first. Then ending() says which.
  std::optional<std::string> next_line(std::chrono::milliseconds timeout);
  const std::string& ending() const { return ending_; }

 private:
  /// Returns its wait status.
  int stop();

  pid_t process_ = -1;
  int pipe_ = -1;
  std::string received_;
  std::string ending_;
};

}  // namespace tercet::conformance
