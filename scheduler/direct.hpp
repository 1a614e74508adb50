// Running one operator at once, with no graph, and moving tensors between devices.
#pragma once

#include <span>
#include <vector>

#include "core/tensor/handles.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

/// Runs where the inputs live, or if that GPU cannot, on `cpu`. The result goes to `output`, or to
/// a new tensor on the inputs' device if that is undefined; a view operator then runs nothing.
Tensor execute(const Operator& op, std::span<const Tensor> inputs, const Tensor& output,
               const BackendPtr& cpu);

/// execute(), unless an input is symbolic. The operator is then recorded by that input's builder.
Tensor record_or_execute(const Operator& op, std::span<const Tensor> inputs, const BackendPtr& cpu);

/// A contiguous copy of a real tensor, on its device.
Tensor packed_copy(const Tensor& tensor);

/// An operator on real tensors, checked by the rules of configure() and ready to run.
struct BoundOperator {
  PreparedOperator prepared;
  std::vector<BufferPtr> inputs;
  Tensor output;

  void run() const;
  /// The first step of run(): errors that came with the output's old contents no longer hold.
  void forget_old_output() const;
};

/// All tensors must be on one device. An undefined `output` is allocated.
BoundOperator bind_operator(const Operator& op, std::span<const Tensor> inputs,
                            const Tensor& output);

/// Whether a buffer of one serves the other too. CPU devices differ only in their thread counts.
bool share_memory(const Backend& a, const Backend& b);

/// Bytes from `offset` on.
struct BufferRange {
  Backend& backend;
  const BufferPtr& buffer;
  std::size_t offset = 0;
};

/// Between any two devices.
void copy_bytes(const BufferRange& from, const BufferRange& to, std::size_t bytes);
/// copy_bytes(), into a new buffer.
BufferPtr copy_across(const BufferRange& from, std::size_t bytes, Backend& to);

/// A real tensor on `to`: the same memory if that serves, else a contiguous copy. Strings stay
/// where they are.
Tensor transfer(const Tensor& tensor, const BackendPtr& to);

}  // namespace tercet
