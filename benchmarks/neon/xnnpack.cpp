#include <xnnpack.h>

#include <cmath>
#include <memory>
#include <stdexcept>

#include "peers.hpp"

namespace tercet::benchmarks {
namespace {

void expect_success(xnn_status status) {
  if (status != xnn_status_success) throw std::runtime_error("a call to XNNPACK failed");
}

// It reads a little past the end of an input.
Tensor with_spare_room(const Tensor& x) {
  const Tensor flat = reshape(x, {-1});
  return reshape(slice(concat({flat, flat}, 0), 0, 0, x.size()), x.shape());
}

template <class T>
T* at(const Tensor& tensor) {
  return tensor.data<T>().data();
}

// Channels come last in all of these, and the weights' first axis is the output's channel.
struct Operands {
  Tensor x;
  Tensor weights;
  Tensor bias;
  Tensor y;
};

xnn_operator_t fully_connected(const Operands& operands) {
  const auto& [x, weights, bias, y] = operands;
  const std::size_t rows = x.shape()[0];
  const std::size_t depth = x.shape()[1];
  const std::size_t columns = bias.size();
  xnn_operator_t op = nullptr;
  if (x.type() == DataType::Float) {
    expect_success(xnn_create_fully_connected_nc_f32(depth, columns, depth, columns,
                                                     at<float>(weights), at<float>(bias), -INFINITY,
                                                     INFINITY, 0, &op));
    expect_success(xnn_setup_fully_connected_nc_f32(op, rows, at<float>(x), at<float>(y), nullptr));
  } else {
    expect_success(xnn_create_fully_connected_nc_qs8(
        depth, columns, depth, columns, kInputZero, kInputScale, kWeightScale,
        at<std::int8_t>(weights), at<std::int32_t>(bias), kOutputZero, kOutputScale, -128, 127, 0,
        &op));
    expect_success(xnn_setup_fully_connected_nc_qs8(op, rows, at<std::int8_t>(x),
                                                    at<std::int8_t>(y), nullptr));
  }
  return op;
}

xnn_operator_t convolution_of(const Operands& operands, std::size_t groups) {
  const auto& [x, weights, bias, y] = operands;
  const std::size_t height = x.shape()[1];
  const std::size_t width = x.shape()[2];
  const std::size_t inputs = x.shape()[3];
  const std::size_t outputs = bias.size();
  const auto create = [&](auto function, auto... rest) {
    expect_success(function(1, 1, 1, 1, 3, 3, 1, 1, 1, 1, groups, inputs / groups, outputs / groups,
                            inputs, outputs, rest...));
  };
  xnn_operator_t op = nullptr;
  if (x.type() == DataType::Float) {
    create(xnn_create_convolution2d_nhwc_f32, at<float>(weights), at<float>(bias), -INFINITY,
           INFINITY, 0, &op);
    expect_success(xnn_setup_convolution2d_nhwc_f32(op, 1, height, width, at<float>(x),
                                                    at<float>(y), nullptr));
  } else {
    create(xnn_create_convolution2d_nhwc_qs8, kInputZero, kInputScale, kWeightScale,
           at<std::int8_t>(weights), at<std::int32_t>(bias), kOutputZero, kOutputScale, -128, 127,
           0, &op);
    expect_success(xnn_setup_convolution2d_nhwc_qs8(op, 1, height, width, at<std::int8_t>(x),
                                                    at<std::int8_t>(y), nullptr));
  }
  return op;
}

}  // namespace

Contender in_xnnpack(const Workload& workload) {
  expect_success(xnn_initialize(nullptr));
  const std::vector<Tensor>& inputs = workload.inputs;
  const bool is_matmul = workload.job == Job::MatMul;
  const Dims channels_last{0, 2, 3, 1};
  Operands operands{with_spare_room(is_matmul ? inputs[0] : transpose(inputs[0], channels_last)),
                    copy(transpose(inputs[1], is_matmul ? Dims{1, 0} : channels_last)),
                    inputs[2],
                    {}};
  Dims shape = operands.x.shape();
  shape.back() = operands.bias.size();
  operands.y = Tensor::empty({operands.x.type(), shape});
  const std::shared_ptr<xnn_operator> op(
      is_matmul ? fully_connected(operands) : convolution_of(operands, workload.groups()),
      xnn_delete_operator);
  return {[=] { expect_success(xnn_run_operator(op.get(), nullptr)); },
          [=] {
            return is_matmul ? operands.y : transpose(operands.y, {0, 3, 1, 2});
          }};
}

}  // namespace tercet::benchmarks
