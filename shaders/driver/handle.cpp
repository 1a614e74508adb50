#include "shaders/driver/handle.hpp"

#include <atomic>
#include <new>

namespace tercet {
namespace {

struct Abandoned {
  std::function<void()> release;
  Abandoned* next;
};

std::atomic<bool> exiting{false};
std::atomic<Abandoned*> abandoned{nullptr};

}  // namespace

std::atomic<std::int64_t> live_handles{0};

void note_process_exit() { exiting = true; }
bool process_is_exiting() { return exiting; }

void release_unless_exiting(std::function<void()> release) noexcept {
  if (!exiting) {
    release();
  } else if (auto* node = new (std::nothrow) Abandoned{std::move(release), nullptr}) {
    node->next = abandoned.exchange(node);
  }
}

}  // namespace tercet
