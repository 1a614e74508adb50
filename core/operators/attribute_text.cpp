#include "core/operators/attribute_text.hpp"

#include "core/base/fail.hpp"
#include "core/base/number_text.hpp"
#include "core/extents/extent_text.hpp"
#include "core/operators/names.hpp"

namespace tercet {
namespace {

template <class Op>
concept SaidByItsResult =
    OneOf<Op, Unary, Binary, CastBits, Copy, Select, Where, MatMul, Reshape, Expand, Squeeze,
          Unsqueeze, Quantize, Dequantize, IntegerMatMul, SegmentMatMul, SegmentIds>;

class AttributeWriter {
 public:
  explicit AttributeWriter(std::vector<Extent> extents) : extents_(std::move(extents)) {}

  std::string text() && { return std::move(text_); }

  void operator()(const SaidByItsResult auto& /*op*/) {}
  void operator()(const OneOf<Gather, GatherElements, Concat> auto& op) { add("axis", op.axis); }
  void operator()(const Cast& op) {
    add_unless("saturate", op.saturate, true);
    if (op.rounding != ExponentRounding::Up)
      add("rounding", op.rounding == ExponentRounding::Down ? "down" : "nearest");
  }
  void operator()(const Activation& op) {
    add_unless("alpha", op.alpha, Activation::usual_alpha(op.op));
    add_unless("beta", op.beta, Activation::usual_beta(op.op));
  }
  void operator()(const ArgMinMaxDescriptor& op) {
    add("axis", op.axis);
    add_unless("select_last_index", op.select_last_index);
  }
  void operator()(const Reduce& op) { add_unless("axes", op.axes); }
  void operator()(const Transpose& op) { add_unless("permutation", op.permutation); }
  void operator()(const Slice& op) {
    add("axis", op.axis);
    if (!is_same(extents_[0], 0)) add("start", formula_text(extents_[0]));
    add_unless("step", op.step, 1);
  }
  void operator()(const CumulativeSum& op) {
    add("axis", op.axis);
    add_unless("exclusive", op.exclusive);
    add_unless("reverse", op.reverse);
  }
  void operator()(const TopK& op) {
    add("axis", op.axis);
    add_unless("largest", op.largest, true);
  }
  void operator()(const GatherNd& op) { add_unless("batch_axes", op.batch_axes); }
  void operator()(const ScatterElements& op) {
    add("axis", op.axis);
    add_unless("op", op.op);
  }
  void operator()(const ScatterNd& op) { add_unless("op", op.op); }
  void operator()(const Pad& op) {
    add("before", formula_text(std::span(extents_).first(op.before.size())));
    add("after", formula_text(std::span(extents_).last(op.after.size())));
    add_unless("mode", op.mode);
  }
  void operator()(const Normalize& op) {
    add("axes", op.axes);
    add_unless("epsilon", op.epsilon, Normalize().epsilon);
  }
  void operator()(const Convolution& op) {
    add_window(op);
    add_unless("groups", op.groups, 1);
  }
  void operator()(const OneOf<IntegerConvolution, BlockedConvolution> auto& op) {
    (*this)(op.options);
  }
  void operator()(const Pool& op) {
    add("window", op.window);
    add_window(op);
    add_unless("count_padding", op.count_padding);
  }
  void operator()(const Resize& op) {
    const Resize usual;
    add("interpolation", op.interpolation);
    add_unless("scales", op.scales);
    add_unless("coordinates", op.coordinates);
    add_unless("rounding", op.rounding);
    add_unless("cubic_coefficient", op.cubic_coefficient, usual.cubic_coefficient);
    add_unless("exclude_outside", op.exclude_outside);
    add_unless("antialias", op.antialias);
    add_unless("region", op.region);
    add_unless("outside_value", op.outside_value);
  }
  void operator()(const SuppressOverlaps& op) { add_unless("most_kept", op.most_kept, INT64_MAX); }
  void operator()(const SegmentReduce& op) {
    add_unless("length", op.length);
    add_unless("select_last_index", op.select_last_index);
  }
  void operator()(const Attention& op) {
    add("scale", op.scale);
    add_unless("softcap", op.softcap);
  }
  void operator()(const BlockQuantizedMatMul& op) {
    add("bits", op.bits);
    add_unless("may_round_blocks", op.rounding == RowRounding::AllowedByBlock);
    add_unless("quantizes_rows", op.rounding == RowRounding::Dynamic);
    if (op.float_codes != DataType::Undefined) add("codes", to_string(op.float_codes));
  }
  void operator()(const Recurrence& op) {
    add("cell", op.cell);
    if (op.clip) add("clip", *op.clip);
    add_unless("has_peepholes", op.has_peepholes);
    for (const GateFunction& function : op.functions) {
      if (function.has_activation) add("function", function.activation);
    }
  }

 private:
  template <class T>
  static std::string text_of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return std::string(name_of(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      return float_text(value);
    } else if constexpr (std::same_as<T, std::vector<double>>) {
      std::string list;
      for (const double each : value) list += (list.empty() ? "" : ", ") + float_text(each);
      return "[" + list + "]";
    } else {
      return fmt::format("{}", value);
    }
  }

  void add(std::string_view name, const auto& value) {
    text_ += fmt::format("{}{}={}", text_.empty() ? "" : ", ", name, text_of(value));
  }

  template <class T>
  void add_unless(std::string_view name, const T& value,
                  const std::type_identity_t<T>& usual = {}) {
    if (value != usual) add(name, value);
  }

  void add_window(const auto& op) {
    const auto add_list = [this](std::string_view name, const Dims& list, std::int64_t usual) {
      add_unless(name, list, Dims::filled(list.size(), usual));
    };
    add_list("strides", op.strides, 1);
    add_list("dilations", op.dilations, 1);
    add_list("pads_begin", op.pads_begin, 0);
    add_list("pads_end", op.pads_end, 0);
  }

  std::vector<Extent> extents_;
  std::string text_;
};

}  // namespace

std::string attribute_text(const SymbolicOperator& op) {
  AttributeWriter writer(op.extents());
  std::visit(writer, op.example());
  return std::move(writer).text();
}

}  // namespace tercet
