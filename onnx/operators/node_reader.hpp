// What an operator's importer is given, and the tools that its lowering uses.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/graph/graph.hpp"
#include "onnx/wire/model_proto.hpp"
#include "tercet/layers.hpp"

namespace tercet::onnx {

class ModelFile;

using Inputs = std::vector<Tensor>;

/// A node's attributes. It notes which were asked for, since ignoring one could give a wrong
/// result.
class NodeReader {
 public:
  NodeReader(const NodeProto& node, std::int64_t opset, ModelFile& file)
      : node_(node), opset_(opset), file_(file), was_read_(node.attributes.size()) {}

  std::int64_t opset() const { return opset_; }
  /// Those that the node lists, with any that it leaves out by an empty name.
  int output_count() const { return static_cast<int>(node_.outputs.size()); }
  bool names_output(int index) const { return !node_.outputs[index].empty(); }

  std::optional<std::int64_t> integer(std::string_view name);
  std::optional<float> real(std::string_view name);
  std::optional<std::string_view> text(std::string_view name);
  /// A sparse one is made dense. It must not be written to.
  std::optional<Tensor> tensor(std::string_view name);
  std::optional<std::vector<std::int64_t>> integers(std::string_view name);
  std::optional<std::vector<float>> reals(std::string_view name);
  std::optional<std::vector<std::string_view>> texts(std::string_view name);

  bool flag(std::string_view name, bool fallback);
  /// Empty if absent.
  Dims dims(std::string_view name);

  /// For an attribute that cannot affect the result.
  void ignore(std::string_view name);

  /// Throws Unsupported if an attribute was never asked for.
  void expect_all_read() const;

 private:
  const AttributeProto* find(std::string_view name, AttributeProto::Type type);

  const NodeProto& node_;
  std::int64_t opset_;
  ModelFile& file_;
  std::vector<bool> was_read_;
};

[[noreturn]] void reject_missing_attribute(std::string_view name);

template <class T>
T required(std::optional<T> value, std::string_view name) {
  if (!value) reject_missing_attribute(name);
  return *std::move(value);
}

/// The lowering of an operator with one output.
Lowering one_output(std::function<Tensor(const Inputs&)> result_of);

/// Input `index`, which is undefined if it was left out.
Tensor optional_input(const Inputs& inputs, std::size_t index);

/// `x` itself if it has that type.
Tensor as_type(const Tensor& x, DataType type);

/// A 16-bit float as float32, so that an operator of several steps rounds once; any other as it is.
Tensor widened(const Tensor& x);

/// A constant of rank 0.
Tensor scalar(double value, DataType type);

/// The constant 0, 1, ... `count` - 1.
Tensor iota(std::int64_t count, DataType type = DataType::Int64);

/// The values of an int64 or int32 tensor of rank 0 or 1, read on the host. Empty if `list` is
/// undefined. Only what decides a shape may be read so, since each value gets a plan of its own.
std::vector<std::int64_t> read_integers(const Tensor& list, std::string_view name);

/// The same for a tensor of one element.
std::int64_t read_integer(const Tensor& value, std::string_view name);

/// The same for numbers of any real type.
std::vector<double> read_reals(const Tensor& list, std::string_view name);

/// The values of a shape, axes or the like, read on the host. Empty if `list` is undefined.
Dims read_dims(const Tensor& list, std::string_view name);

/// `axis` counted from the front. Throws if it is out of range.
int axis_within(std::int64_t axis, int rank);

/// Narrows an axis, keeping it out of range if it was.
int as_axis(std::int64_t axis);

/// `axes` as an attribute before opset `input_since`, and as input 1 from then on.
std::function<Dims(const Inputs&)> axes_source(NodeReader& node, std::int64_t input_since);

}  // namespace tercet::onnx
