#include <limits>

#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "composites/power.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/element_op.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

Decomposition as_operator(const Operator& op) {
  return one_output([op](const Inputs& inputs) { return compute(op, inputs); });
}

// Before opset 7, b could line up with a from a given axis on, and not only at the end.
Decomposition as_binary(AttributeReader& node,
                        std::function<Tensor(const Tensor&, const Tensor&)> combine) {
  std::optional<std::int64_t> axis;
  if (node.opset() < 7) {
    node.ignore("broadcast");
    axis = node.integer("axis");
  }
  return one_output([axis, combine = std::move(combine)](const Inputs& inputs) {
    const Tensor& a = inputs[0];
    const Tensor& b = inputs[1];
    if (!axis || count_of(b) == 1) return combine(a, b);
    const int rank = a.rank() - axis_within(*axis, a.rank());
    Shape shape = shape_of(b);
    while (shape.size() < rank) shape.push_back(1);
    return combine(a, reshape(b, shape));
  });
}

// Min and Max take any number of inputs.
Decomposition as_fold(const Operator& op) {
  return one_output([op](const Inputs& inputs) {
    Tensor result = inputs[0];
    for (std::size_t i = 1; i < inputs.size(); ++i) result = compute(op, {result, inputs[i]});
    return result;
  });
}

// The 16-bit floats add up in float32.
Tensor wide_total(const Inputs& inputs) {
  Tensor total = widened(inputs[0]);
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].type() != inputs[0].type()) {
      fail(ErrorCode::InvalidType, "input {} has type {}, but input 0 has type {}", i,
           inputs[i].type(), inputs[0].type());
    }
    total = total + widened(inputs[i]);
  }
  return total;
}

Decomposition define_sum(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    if (inputs.size() == 2) return inputs[0] + inputs[1];
    return as_type(wide_total(inputs), inputs[0].type());
  });
}

Decomposition define_mean(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    return as_type(wide_total(inputs) / inputs.size(), inputs[0].type());
  });
}

Decomposition define_mod(AttributeReader& node) {
  return as_operator(Binary{node.flag("fmod", false) ? BinaryOp::Fmod : BinaryOp::Modulo});
}

Decomposition define_bit_shift(AttributeReader& node) {
  const std::string_view direction = required(node.text("direction"), "direction");
  if (direction != "LEFT" && direction != "RIGHT") {
    fail(ErrorCode::InvalidFile, "direction is {}; it must be LEFT or RIGHT", quote(direction));
  }
  return as_operator(Binary{direction == "LEFT" ? BinaryOp::ShiftLeft : BinaryOp::ShiftRight});
}

Decomposition define_bitwise_not(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return bitwise_not(inputs[0]); });
}

// Opsets 9 to 12 allow integers.
Decomposition define_erf(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    return kIntegers.contains(x.type()) ? cast(erf(cast(x, DataType::Float)), x.type()) : erf(x);
  });
}

Tensor as_testable(const Tensor& x) {
  return kNarrowFloats.contains(x.type()) ? cast(x, DataType::Float) : x;
}

Decomposition define_is_nan(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return isnan(as_testable(inputs[0])); });
}

Decomposition define_is_inf(AttributeReader& node) {
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  return one_output([=](const Inputs& inputs) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Tensor x = as_testable(inputs[0]);
    if (negative && positive) return isinf(x);
    if (negative || positive) return equal(x, positive ? kInfinity : -kInfinity);
    return expand(Tensor::from({false}, {}), shape_of(x));
  });
}

class Caster {
 public:
  explicit Caster(AttributeReader& node)
      : saturates_(node.flag("saturate", true)),
        rounding_(read_choice<ExponentRounding>(node, "round_mode",
                                                {{"up", ExponentRounding::Up},
                                                 {"down", ExponentRounding::Down},
                                                 {"nearest", ExponentRounding::Nearest}})) {}

  Tensor operator()(const Tensor& x, DataType to) const {
    const DataType from = x.type();
    if (from == DataType::String && kNarrowTypes.contains(to))
      return (*this)(cast(x, DataType::Double), to);
    if (to == DataType::String && kNarrowTypes.contains(from))
      return cast(cast(x, kNarrowFloats.contains(from) ? DataType::Float : DataType::Int32), to);
    return kNarrowFloats.contains(to) ? compute(Cast{to, saturates_, rounding_}, {x})
                                      : as_type(x, to);
  }

 private:
  bool saturates_;
  ExponentRounding rounding_;
};

Decomposition define_cast(AttributeReader& node) {
  const DataType to = data_type_from(required(node.integer("to"), "to"));
  return one_output(
      [to, caster = Caster(node)](const Inputs& inputs) { return caster(inputs[0], to); });
}

Decomposition define_cast_like(AttributeReader& node) {
  return one_output([caster = Caster(node)](const Inputs& inputs) {
    return caster(inputs[0], inputs[1].type());
  });
}

Decomposition define_bit_cast(AttributeReader& node) {
  return as_operator(CastBits{data_type_from(required(node.integer("to"), "to"))});
}

Definition from_row(const ElementOpRow& row) {
  const Operator op = row.descriptor();
  if (row.op == ElementOp::IsInf) return {row.onnx_name, 1, {1, 1}, define_is_inf};
  if (row.op == ElementOp::IsNaN) return {row.onnx_name, 1, {1, 1}, define_is_nan};
  if (row.op == ElementOp::Erf) return {row.onnx_name, 1, {1, 1}, define_erf};
  if (row.op == ElementOp::Minimum || row.op == ElementOp::Maximum) {
    return {
        row.onnx_name, 1, {1, InputCount::kAny}, [op](AttributeReader&) { return as_fold(op); }};
  }
  if (row.arity() == 1)
    return {row.onnx_name, 1, {1, 1}, [op](AttributeReader&) { return as_operator(op); }};
  const auto combine = [op](const Tensor& a, const Tensor& b) { return compute(op, {a, b}); };
  return {row.onnx_name, 1, {2, 2}, [combine](AttributeReader& node) {
            return as_binary(node, combine);
          }};
}

}  // namespace

Definitions elementwise_operators() {
  Definitions operators{
      {"Cast", 6, {1, 1}, define_cast},
      {"CastLike", 15, {2, 2}, define_cast_like},
      {"BitCast", 26, {1, 1}, define_bit_cast},
      {"Where", 9, {3, 3}, [](AttributeReader&) { return as_operator(Where{}); }},
      {"Pow", 1, {2, 2}, [](AttributeReader& node) { return as_binary(node, mixed_power); }},
      {"Mod", 10, {2, 2}, define_mod},
      {"BitShift", 11, {2, 2}, define_bit_shift},
      {"BitwiseNot", 18, {1, 1}, define_bitwise_not},
      {"Sum", 1, {1, InputCount::kAny}, define_sum},
      {"Mean", 1, {1, InputCount::kAny}, define_mean},
  };
  for (const ElementOpRow& row : element_ops()) {
    if (!row.onnx_name.empty()) operators.push_back(from_row(row));
  }
  return operators;
}

}  // namespace tercet::composites
