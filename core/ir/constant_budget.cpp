#include "core/ir/constant_budget.hpp"

#include <utility>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

thread_local ConstantBudget* current = nullptr;

}  // namespace

ConstantBudget::ConstantBudget() : outer_(std::exchange(current, this)) {}
ConstantBudget::~ConstantBudget() { current = outer_; }

void ConstantBudget::charge(std::size_t bytes) {
  if (current == nullptr) return;
  if (bytes > current->limit_ - current->spent_) {
    fail(ErrorCode::Unsupported,
         "a constant of {} bytes brings the model's constants above their limit of {} bytes", bytes,
         current->limit_);
  }
  current->spent_ += bytes;
}

}  // namespace tercet
