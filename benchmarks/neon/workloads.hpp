// The work whose NEON instructions are recorded. It is small, since no model here sees caches.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::benchmarks {

/// One library, set up for one workload, with its weights packed and its output allocated.
struct Contender {
  std::function<void()> run;
  std::function<Tensor()> result;  ///< In Tercet's plain layout.
};

enum class Job { Exp, Log, Sin, Select, ArgMaxInner, ArgMaxOuter, Softmax, MatMul, Convolution };

struct Workload {
  std::string name;
  Job job;
  /// Those of Tercet's operator. A product's are x, the weights and the bias. A convolution is
  /// 3 x 3 and keeps the image's size.
  std::vector<Tensor> inputs;

  bool is_product() const { return job >= Job::MatMul; }
  bool is_quantised() const { return inputs[0].type() == DataType::Int8; }
  std::int64_t groups() const { return inputs[0].shape()[1] / inputs[1].shape()[1]; }
};

std::vector<Workload> all_workloads();
Contender in_tercet(const Workload& workload);

/// Runs it once to warm up and once between marks, and prints a line: the workload's name, a tab,
/// and its number of elements or multiply-adds.
void record(const Workload& workload, const Contender& contender);

}  // namespace tercet::benchmarks
