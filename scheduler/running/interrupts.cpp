#include "scheduler/running/interrupts.hpp"

#include <utility>

#include "tercet/session.hpp"

namespace tercet {
namespace {

thread_local const std::function<void()>* innermost_check = nullptr;

}  // namespace

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost_check, &check_)) {}

InterruptCheck::~InterruptCheck() { innermost_check = outer_; }

void poll_interrupt_check() {
  if (innermost_check != nullptr) (*innermost_check)();
}

}  // namespace tercet
