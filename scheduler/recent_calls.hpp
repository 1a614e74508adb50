// Each thread's last few direct calls on small CPU tensors. Checking, lowering and preparing such a
// call takes longer than running it, and depends only on its operator, devices and layouts.
#pragma once

#include <span>

#include "core/tensor/handles.hpp"
#include "scheduler/prepared_operator.hpp"

namespace tercet {

struct PreparedCall {
  PreparedOperator prepared;
  BackendPtr home;
  View result;  ///< Of a new output.
};

/// Null unless this thread remembers such a call. Valid until it remembers another.
const PreparedCall* find_recent_call(const Operator& op, std::span<const Tensor> inputs,
                                     const Tensor& output);

/// For a call that was found valid. It keeps no tensor's memory, and ignores large calls.
void remember_call(const Operator& op, std::span<const Tensor> inputs, const Tensor& output,
                   PreparedCall call);

/// For tests that change the vector unit, which a prepared kernel has already chosen.
void forget_recent_calls();

}  // namespace tercet
