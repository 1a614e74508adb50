// What lies behind the public handles.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "core/tensor/view.hpp"
#include "tercet/graph.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

class Builder;
struct Container;
struct Lineage;
class Shape;
class Structure;

/// A tensor whose layout is not Strided. Only api/layouts/ looks into the structure: it lowers each
/// operator onto strided arrays, so the scheduler and the back ends never meet one.
struct StructuredTensor {
  Layout layout;
  LayoutOptions options;
  std::shared_ptr<const Structure> structure;
  Tensor values;
};

/// A real tensor has a back end and a buffer. A symbolic one is a value of a builder instead, and
/// its view has the example's extents. A structured one has neither, and a view without strides.
struct detail::TensorState {
  View view;
  BackendPtr backend{};
  BufferPtr buffer{};
  std::shared_ptr<Builder> builder{};
  int value = -1;
  std::shared_ptr<const Shape> symbolic_shape{};  ///< Null if all its extents are fixed.
  std::shared_ptr<const StructuredTensor> structured{};
  std::shared_ptr<const Lineage> lineage{};  ///< Of a session's output that is a cache.
  std::shared_ptr<const Container>
      container{};  ///< Of a sequence or none, whose view has only a type.
  bool is_read_only = false;
};

struct detail::Internal {
  /// Throws if the tensor is undefined, a container, or not Strided.
  static const TensorState& state(const Tensor& tensor);
  /// Null if the tensor is undefined or Strided.
  static const StructuredTensor* structured(const Tensor& tensor) {
    return tensor.defined() ? tensor.state_->structured.get() : nullptr;
  }
  static const Shape* symbolic_shape(const Tensor& tensor) {
    return tensor.defined() ? tensor.state_->symbolic_shape.get() : nullptr;
  }
  static const Container& container(const Tensor& tensor) { return *tensor.state_->container; }
  static Tensor tensor(TensorState state);

  static const BackendPtr& backend(const Device& device) { return device.backend_; }
  static Device device(BackendPtr backend) { return Device(std::move(backend)); }

  static const GraphState& state(const Graph& graph) { return *graph.state_; }
  static Graph graph(std::shared_ptr<const GraphState> state) { return Graph(std::move(state)); }
};

/// Memory for a contiguous tensor. Strings need the CPU.
BufferPtr allocate_elements(const TensorInfo& info, Backend& backend);

/// A contiguous tensor whose values are not set.
Tensor allocate_tensor(const TensorInfo& info, const BackendPtr& backend);

/// Whether the footprints of two views share a byte. Host buffers that differ may share memory.
bool overlap(const Buffer& buffer_a, const View& a, const Buffer& buffer_b, const View& b);

/// Whether two contiguous CPU tensors are equal in type, shape and every bit.
bool same_contents(const Tensor& a, const Tensor& b);

std::vector<TensorInfo> infos_of(std::span<const Tensor> tensors);

}  // namespace tercet
