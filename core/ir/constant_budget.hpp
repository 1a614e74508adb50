// A bound on the memory that a model's constants may take, so that a small file stays harmless.
#pragma once

#include <cstddef>

namespace tercet {

/// While it lives, this thread's host allocations count against it, be they freed or not.
class ConstantBudget {
 public:
  static constexpr std::size_t kBaseBytes = std::size_t{2} << 30;
  static constexpr std::size_t kBytesPerWeightByte = 16;

  ConstantBudget();
  ConstantBudget(const ConstantBudget&) = delete;
  ConstantBudget& operator=(const ConstantBudget&) = delete;
  ~ConstantBudget();

  /// Makes room for what is derived from weights of this size.
  void allow_for(std::size_t weight_bytes) { limit_ += kBytesPerWeightByte * weight_bytes; }

  /// Throws Unsupported if the thread has a budget, and `bytes` are beyond it.
  static void charge(std::size_t bytes);

 private:
  ConstantBudget* outer_;
  std::size_t limit_ = kBaseBytes;
  std::size_t spent_ = 0;
};

}  // namespace tercet
