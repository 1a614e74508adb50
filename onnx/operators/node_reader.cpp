#include "onnx/operators/node_reader.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "onnx/weights/model_file.hpp"

namespace tercet::onnx {
namespace {

using Type = AttributeProto::Type;

template <class T>
std::optional<T> member(const AttributeProto* attribute, T AttributeProto::*value) {
  return attribute != nullptr ? std::optional(attribute->*value) : std::nullopt;
}

bool is_list(Type type) {
  return type == Type::Floats || type == Type::Ints || type == Type::Strings;
}

// Writers can only guess the type of an empty list, and some omit a value that is zero or empty.
bool can_be(const AttributeProto& attribute, Type type) {
  return attribute.type == type || attribute.type == Type::Undefined ||
         (attribute.type == Type::SparseTensor && type == Type::Tensor) ||
         (is_list(attribute.type) && is_list(type) && attribute.list_size() == 0);
}

}  // namespace

const AttributeProto* NodeReader::find(std::string_view name, Type type) {
  for (std::size_t i = 0; i < node_.attributes.size(); ++i) {
    const AttributeProto& attribute = node_.attributes[i];
    if (attribute.name != name) continue;
    if (type != Type::Undefined && !can_be(attribute, type)) {
      fail(ErrorCode::InvalidFile, "attribute {} has the wrong type", name);
    }
    was_read_[i] = true;
    return &attribute;
  }
  return nullptr;
}

std::optional<std::int64_t> NodeReader::integer(std::string_view name) {
  return member(find(name, Type::Int), &AttributeProto::integer);
}

std::optional<float> NodeReader::real(std::string_view name) {
  return member(find(name, Type::Float), &AttributeProto::real);
}

std::optional<std::string_view> NodeReader::text(std::string_view name) {
  return member(find(name, Type::String), &AttributeProto::text);
}

std::optional<Tensor> NodeReader::tensor(std::string_view name) {
  const AttributeProto* attribute = find(name, Type::Tensor);
  if (attribute == nullptr) return std::nullopt;
  return file_.tensor(attribute->tensor, attribute->type == Type::SparseTensor);
}

std::optional<std::vector<std::int64_t>> NodeReader::integers(std::string_view name) {
  return member(find(name, Type::Ints), &AttributeProto::integers);
}

std::optional<std::vector<float>> NodeReader::reals(std::string_view name) {
  return member(find(name, Type::Floats), &AttributeProto::reals);
}

std::optional<std::vector<std::string_view>> NodeReader::texts(std::string_view name) {
  return member(find(name, Type::Strings), &AttributeProto::texts);
}

bool NodeReader::flag(std::string_view name, bool fallback) {
  return integer(name).value_or(fallback ? 1 : 0) != 0;
}

Dims NodeReader::dims(std::string_view name) {
  const auto values = integers(name);
  return values ? Dims(*values) : Dims();
}

void NodeReader::ignore(std::string_view name) { find(name, Type::Undefined); }

void NodeReader::expect_all_read() const {
  for (std::size_t i = 0; i < was_read_.size(); ++i) {
    if (was_read_[i]) continue;
    fail(ErrorCode::Unsupported, "attribute {} is not supported at opset {}",
         quote(node_.attributes[i].name), opset_);
  }
}

void reject_missing_attribute(std::string_view name) {
  fail(ErrorCode::InvalidFile, "attribute {} is missing", name);
}

Lowering one_output(std::function<Tensor(const Inputs&)> result_of) {
  return [result_of = std::move(result_of)](const Inputs& inputs) {
    return Inputs{result_of(inputs)};
  };
}

Tensor optional_input(const Inputs& inputs, std::size_t index) {
  return index < inputs.size() ? inputs[index] : Tensor();
}

Tensor as_type(const Tensor& x, DataType type) { return x.type() == type ? x : cast(x, type); }

Tensor widened(const Tensor& x) {
  return kHalfFloats.contains(x.type()) ? cast(x, DataType::Float) : x;
}

Tensor scalar(double value, DataType type) { return as_type(Tensor::from({value}, {}), type); }

Tensor iota(std::int64_t count, DataType type) {
  const Tensor numbers = Tensor::empty({DataType::Int64, {count}});
  const std::span<std::int64_t> values = numbers.data<std::int64_t>();
  std::iota(values.begin(), values.end(), 0);
  return as_type(numbers, type);
}

std::vector<std::int64_t> read_integers(const Tensor& list, std::string_view name) {
  if (!list.defined()) return {};
  if (list.rank() > 1 || (list.type() != DataType::Int64 && list.type() != DataType::Int32)) {
    reject("{} is {}; it must be a list of int64 or int32", name, list.info());
  }
  return as_type(list, DataType::Int64).to_vector<std::int64_t>();
}

std::int64_t read_integer(const Tensor& value, std::string_view name) {
  if (value.size() != 1) reject("{} is {}; it must be one integer", name, value.info());
  return read_integers(reshape(value, {}), name)[0];
}

std::vector<double> read_reals(const Tensor& list, std::string_view name) {
  if (!list.defined()) return {};
  if (list.rank() > 1 || !kReals.contains(list.type())) {
    reject("{} is {}; it must be a list of numbers", name, list.info());
  }
  return as_type(list, DataType::Double).to_vector<double>();
}

Dims read_dims(const Tensor& list, std::string_view name) {
  if (list.size() > kMaxRank) {
    fail(ErrorCode::Unsupported, "{} has {} values, above the rank limit, {}", name, list.size(),
         kMaxRank);
  }
  return Dims(read_integers(list, name));
}

int axis_within(std::int64_t axis, int rank) { return operators::resolve_axis(axis, rank); }

int as_axis(std::int64_t axis) {
  return static_cast<int>(std::clamp<std::int64_t>(axis, INT_MIN, INT_MAX));
}

std::function<Dims(const Inputs&)> axes_source(NodeReader& node, std::int64_t input_since) {
  if (node.opset() >= input_since) {
    return [](const Inputs& inputs) { return read_dims(optional_input(inputs, 1), "axes"); };
  }
  return [axes = node.dims("axes"), input_since](const Inputs& inputs) {
    if (inputs.size() > 1) reject("axes is an input only from opset {}", input_since);
    return axes;
  };
}

}  // namespace tercet::onnx
