#include "conformance/suite/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

[[noreturn]] void work_and_exit(const std::function<void(const Worker::Send&)>& work, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work([pipe](const std::string& line) {
      if (dprintf(pipe, "%s\n", line.c_str()) < 0) _exit(1);
    });
  } catch (...) {
    _exit(1);  // The stack above belongs to the parent's work.
  }
  _exit(0);
}

}  // namespace

Worker::Worker(const std::function<void(const Send&)>& work) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);  // Or a driver that calls exit() would print the parent's output again.
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(ErrorCode::OutOfMemory, "cannot make a pipe: {}", std::strerror(errno));
  process_ = fork();
  if (process_ == 0) work_and_exit(work, ends[1]);
  const int error = errno;
  close(ends[1]);
  pipe_ = ends[0];
  if (process_ > 0) return;
  close(pipe_);
  fail(ErrorCode::OutOfMemory, "cannot start a process: {}", std::strerror(error));
}

Worker::~Worker() {
  stop();
  close(pipe_);
}

int Worker::stop() {
  if (process_ < 0) return 0;
  kill(process_, SIGKILL);
  // A process that is stuck inside a kernel driver may never end, so the wait is bounded.
  int status = 0;
  for (int attempt = 0; attempt < 5000 && waitpid(process_, &status, WNOHANG) == 0; ++attempt)
    usleep(1000);
  process_ = -1;
  return status;
}

std::optional<std::string> Worker::next_line(std::chrono::milliseconds timeout) {
  while (received_.find('\n') == std::string::npos) {
    pollfd readable{pipe_, POLLIN, 0};
    const int ready =
        poll(&readable, 1, static_cast<int>(std::min<std::int64_t>(timeout.count(), INT_MAX)));
    if (ready < 0 && errno == EINTR) continue;
    std::array<char, 4096> piece{};
    const ssize_t count = ready > 0 ? ::read(pipe_, piece.data(), piece.size()) : 0;
    if (count > 0) {
      received_.append(piece.data(), count);
      continue;
    }
    const int status = stop();
    ending_ = ready == 0 ? fmt::format("it hung: there was no result within {:g} s",
                                       1e-3 * static_cast<double>(timeout.count()))
              : WIFSIGNALED(status)
                  ? fmt::format("it crashed: {}", strsignal(WTERMSIG(status)))
                  : fmt::format("it ended the process, with status {}", WEXITSTATUS(status));
    return std::nullopt;
  }
  const std::size_t end = received_.find('\n');
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace tercet::conformance
