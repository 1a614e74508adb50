#include "workloads.hpp"

#include <unistd.h>

#include <iostream>
#include <memory>
#include <random>

namespace tercet::benchmarks {
namespace {

const Device& one_core() {
  static const Device cpu = Device::open("cpu", {.threads = 1});
  return cpu;
}

Tensor uniform(const Dims& shape, float low, float high, DataType type = DataType::Float) {
  static std::mt19937 random(1);
  const Tensor values = Tensor::empty({DataType::Float, shape}, one_core());
  for (float& value : values.data<float>())
    value = low + (high - low) * static_cast<float>(random() >> 8) * 0x1p-24F;
  return cast(values, type);
}

void add_products(std::vector<Workload>& all, DataType type) {
  const bool is_float = type == DataType::Float;
  const float most = is_float ? 1 : 127;
  const auto add = [&](const char* name, Job job, const Dims& x, const Dims& weights) {
    const std::int64_t outputs = job == Job::MatMul ? weights[1] : weights[0];
    all.push_back({std::string(to_string(type)) + " " + name,
                   job,
                   {uniform(x, -most, most, type), uniform(weights, -most, most, type),
                    uniform({outputs}, -most, most, is_float ? type : DataType::Int32)}});
  };
  add("GEMM", Job::MatMul, {96, is_float ? 96 : 256}, {is_float ? 96 : 256, 96});
  add("depthwise", Job::Convolution, {1, 32, 28, 28}, {32, 1, 3, 3});
  add("3 x 3 convolution", Job::Convolution, {1, 32, 14, 14}, {32, 32, 3, 3});
}

Contender as_kernel(const Operator& op, const std::vector<Tensor>& inputs) {
  Tensor output;
  const auto kernel = std::make_shared<Kernel>(configure(op, inputs, output));
  const auto scratch = std::make_shared<std::vector<std::byte>>(kernel->scratch_bytes());
  return {[=] { kernel->run(kernel->window(), *scratch); }, [=] { return output; }};
}

// Only a session packs weights ahead.
Contender as_session(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  const auto session =
      std::make_shared<Session>(Graph::capture(function, {x}), one_core(), SessionOptions());
  const std::vector inputs{x};
  const std::vector<Tensor> outputs = session->run(inputs);
  return {[=] { session->run_into(inputs, outputs); }, [=] { return outputs[0]; }};
}

Convolution padded(const Workload& workload) {
  return {.pads_begin = {1, 1}, .pads_end = {1, 1}, .groups = workload.groups()};
}

// As a QDQ model's layer comes to be.
Tensor quantised_layer(const Workload& workload, const Tensor& x) {
  const Tensor& weights = workload.inputs[1];
  const Tensor& bias = workload.inputs[2];
  const Tensor zero = Tensor::from<std::int8_t>({3}, {});
  const Tensor sums =
      workload.job == Job::MatMul
          ? integer_matmul(x, weights, zero) + bias
          : integer_convolution(x, weights, zero, {}, padded(workload)) + reshape(bias, {-1, 1, 1});
  return quantize(cast(sums, DataType::Float) * 5e-4, Tensor::from({0.3F}, {}),
                  Tensor::from<std::int8_t>({-2}, {}));
}

// With the channels last, as it is between a model's convolutions.
Contender blocked_convolution(const Workload& workload) {
  const detail::BlockedConvolution op{padded(workload),
                                      static_cast<int>(workload.inputs[2].size())};
  return as_session(
      [&](const Tensor& x) {
        return compute(op, {x, workload.inputs[1], workload.inputs[2]});
      },
      copy(unsqueeze(transpose(workload.inputs[0], {0, 2, 3, 1}), {1})));
}

Contender product(const Workload& workload) {
  const std::vector<Tensor>& inputs = workload.inputs;
  if (workload.is_quantised())
    return as_session([&](const Tensor& x) { return quantised_layer(workload, x); }, inputs[0]);
  if (workload.job == Job::Convolution) return blocked_convolution(workload);
  return as_session([&](const Tensor& x) { return matmul(x, inputs[1]) + inputs[2]; }, inputs[0]);
}

}  // namespace

std::vector<Workload> all_workloads() {
  const Dims shape{16, 512};
  const Tensor x = uniform(shape, -10, 10);
  std::vector<Workload> all{
      {"exp", Job::Exp, {x}},
      {"log", Job::Log, {uniform(shape, 0.01F, 100)}},
      {"sin", Job::Sin, {x}},
      {"select", Job::Select, {less(uniform(shape, -1, 1), 0), x, uniform(shape, -1, 1)}},
      {"argmax, inner axis", Job::ArgMaxInner, {x}},
      {"argmax, outer axis", Job::ArgMaxOuter, {reshape(x, {64, 128})}},
      {"softmax", Job::Softmax, {x}}};
  add_products(all, DataType::Float);
  add_products(all, DataType::Int8);
  return all;
}

Contender in_tercet(const Workload& workload) {
  const auto of = [&](const Operator& op) { return as_kernel(op, workload.inputs); };
  switch (workload.job) {
    case Job::Exp: return of(Unary{UnaryOp::Exp});
    case Job::Log: return of(Unary{UnaryOp::Log});
    case Job::Sin: return of(Unary{UnaryOp::Sin});
    case Job::Select: return of(Select{});
    case Job::ArgMaxInner: return of(ArgMinMaxDescriptor{ArgMinMaxFunction::Max, 1});
    case Job::ArgMaxOuter: return of(ArgMinMaxDescriptor{ArgMinMaxFunction::Max, 0});
    case Job::Softmax: return of(Normalize{NormalizeOp::Softmax, {1}});
    default: return product(workload);
  }
}

void record(const Workload& workload, const Contender& contender) {
  contender.run();
  getppid();
  contender.run();
  getppid();
  const std::vector<Tensor>& inputs = workload.inputs;
  const std::int64_t units = workload.is_product()
                                 ? contender.result().size() * inputs[1].size() / inputs[2].size()
                                 : inputs[0].size();
  std::cout << workload.name << '\t' << units << '\n';
}

}  // namespace tercet::benchmarks
