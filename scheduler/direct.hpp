// Running one operator at once, with no graph, and moving tensors between devices.
#pragma once

#include <span>
#include <vector>

#include "core/handles.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

/// Runs where the inputs live. A view operator runs nothing.
Tensor execute(const Operator& op, std::span<const Tensor> inputs);

/// An operator on real tensors, checked by the rules of configure() and ready to run.
struct BoundOperator {
  PreparedOperator prepared;
  std::vector<BufferPtr> inputs;
  Tensor output;

  void run() const { prepared.run(inputs, Internal::state(output).buffer); }
};

/// What to do with a CPU input of rank 0 when the others are on a GPU.
enum class HostScalars { Upload, Reject };

/// An undefined `output` is allocated.
BoundOperator bind_operator(const Operator& op, std::span<const Tensor> inputs, Tensor output,
                            HostScalars scalars);

/// Whether a buffer of one serves the other too. CPU devices differ only in their thread counts.
bool share_memory(const Backend& a, const Backend& b);

/// A new buffer on `to` with `bytes` of `buffer`, starting at `offset`.
BufferPtr copy_across(Backend& from, const BufferPtr& buffer, std::size_t offset, std::size_t bytes,
                      Backend& to);

/// A real tensor on `to`: the same memory if that serves, else a contiguous copy.
Tensor transfer(const Tensor& tensor, const BackendPtr& to);

}  // namespace tercet
