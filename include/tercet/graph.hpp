// Graphs: computations that a Session compiles and runs.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// An extent that is known only when the graph runs.
inline constexpr std::int64_t kDynamic = -1;

/// What a graph declares about an input or output.
struct ValueInfo {
  std::string name;
  DataType type = DataType::Undefined;
  std::optional<Dims> shape{};  ///< Absent if even the rank is unknown. May hold kDynamic.
  Layout layout = Layout::Strided;
  LayoutOptions layout_options{};
  /// What an ONNX model calls each axis, such as "batch", or "". Empty for a captured graph.
  std::vector<std::string> axis_names{};
  bool is_sequence = false;  ///< The type and the shape are then those of each item.
  bool is_optional = false;  ///< It may be Tensor::none(), and as an input be left out.
};

/// Its type and shape: "float32[?, 3]".
std::string to_string(const ValueInfo& info);

/// What an ONNX model says about itself. A captured graph's is empty.
struct ModelMetadata {
  std::string producer_name{};
  std::string producer_version{};
  std::string domain{};
  std::int64_t version = 0;
  std::string description{};
  std::string graph_name{};
  std::string graph_description{};
  std::map<std::string, std::string> properties{};  ///< ONNX's `metadata_props`.
};

/// An input of a captured function. It is named "input_N" unless `name` is given.
struct CaptureInput {
  /// `dynamic_axes` may have other extents when the graph runs. The function is called only once,
  /// so a number that it takes from the example's shape stays as it was. A sparse or jagged input
  /// may always have other indices; of a Jagged or Mkldnn one, axis 0 may be dynamic too.
  CaptureInput(const TensorInfo& example, std::string name = {}, const Dims& dynamic_axes = {})
      : example(example), name(std::move(name)), dynamic_axes(dynamic_axes) {}
  /// A sparse or jagged example also lends its indices, and so its number of entries. From its
  /// info() alone, the function sees some small number.
  CaptureInput(const Tensor& example, std::string name = {}, const Dims& dynamic_axes = {})
      : CaptureInput(example.info(), std::move(name), dynamic_axes) {
    tensor = example;
  }

  TensorInfo example;
  std::string name;
  Dims dynamic_axes;
  Tensor tensor;  ///< Undefined, unless the example was one.
};

/// An immutable, shared handle. It comes from capture() or load_onnx().
class Graph {
 public:
  /// From the arguments to the results.
  using ListFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

  /// Records the operators that `function` applies to its N arguments. It returns a Tensor or a
  /// std::vector of them, named "output_N". Other tensors that it uses are copied as constants.
  template <class Function, std::size_t N>
  static Graph capture(Function&& function, const CaptureInput (&inputs)[N]) {
    const auto spread = [&]<std::size_t... I>(const std::vector<Tensor>& arguments,
                                              std::index_sequence<I...>) {
      return std::vector<Tensor>{function(arguments[I]...)};
    };
    return capture_list(
        [&](const std::vector<Tensor>& arguments) {
          return spread(arguments, std::make_index_sequence<N>());
        },
        {inputs, inputs + N});
  }

  /// capture(), for a function that takes its arguments as one list.
  static Graph capture_list(const ListFunction& function, const std::vector<CaptureInput>& inputs);

  /// The inputs that a run must be given. Weights are not among them.
  const std::vector<ValueInfo>& inputs() const;
  /// The weights that an ONNX model also lists as inputs. A run may be given any of them, by name.
  const std::vector<ValueInfo>& overridable_weights() const;
  /// The same graph, with these of its overridable weights as further inputs, in this order.
  Graph with_weights_as_inputs(const std::vector<std::string>& names) const;
  /// In the order in which a run gives them.
  const std::vector<ValueInfo>& outputs() const;
  const ModelMetadata& metadata() const;
  /// Before any folding or fusion.
  std::size_t node_count() const;

 private:
  friend struct detail::Internal;
  explicit Graph(std::shared_ptr<const detail::GraphState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::GraphState> state_;
};

}  // namespace tercet
#pragma GCC visibility pop
