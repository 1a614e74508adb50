#include "composites/control_flow.hpp"

#include <algorithm>

#include "composites/operands.hpp"
#include "composites/registry.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"

namespace tercet::composites {
namespace {

Decomposition define_decision(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    const Tensor& condition = inputs[0];
    if (condition.type() != DataType::Bool || condition.size() != 1)
      reject("the condition is {}; it must be one bool", condition.info());
    const bool holds = condition.to_vector<bool>()[0];
    return Tensor::from({holds}, {});
  });
}

Decomposition define_branch(AttributeReader& /*node*/) {
  return [](const Inputs& inputs) {
    const std::ptrdiff_t count = std::ssize(inputs) / 2;
    const auto first = inputs.begin() + 1 + (inputs[0].to_vector<bool>()[0] ? 0 : count);
    return Inputs(first, first + count);
  };
}

// What a loop's composites are told of it. Their operands start with Loop::operands().
class LoopOutline {
 public:
  explicit LoopOutline(AttributeReader& node)
      : carried_(required(node.integer("carried"), "carried")),
        trip_shape_(node.dims("trip_shape")),
        scanned_axes_(required(node.integers("scanned_axes"), "scanned_axes")),
        stacked_axes_(required(node.integers("stacked_axes"), "stacked_axes")) {}

  static Attributes attributes_of(const Loop& loop) {
    const auto axes_of = [](const std::vector<Loop::Rows>& all) {
      std::vector<std::int64_t> axes(all.size());
      std::ranges::transform(all, axes.begin(), &Loop::Rows::axis);
      return axes;
    };
    return {{"carried", std::ssize(loop.carried)},
            {"trip_shape", as_list(loop.trip_shape)},
            {"scanned_axes", axes_of(loop.scanned)},
            {"stacked_axes", axes_of(loop.stacked)}};
  }

  Inputs first_parameters(const Inputs& operands) const {
    Inputs parameters{reshape(scalar(0, DataType::Int64), trip_shape_)};
    parameters.insert(parameters.end(), operands.begin() + Loop::kFirstCarried, operands.end());
    for (std::size_t i = 0; i < scanned_axes_.size(); ++i) {
      Tensor& rows = parameters[1 + carried_ + i];
      const int axis = axis_within(scanned_axes_[i], rows.rank());
      rows = squeeze(slice(rows, axis, 0, 1), {axis});
    }
    return parameters;
  }

  Inputs results_after_trips(const Inputs& inputs) const {
    const auto results =
        inputs.begin() + Loop::kFirstCarried + carried_ + std::ssize(scanned_axes_);
    Inputs outputs(results + 1, inputs.end());
    for (std::int64_t i = 0; i < carried_; ++i) {
      if (is_container(outputs[i]) || outputs[i].info() != inputs[Loop::kFirstCarried + i].info())
        throw NeedsInputValues();
    }
    for (std::size_t i = 0; i < stacked_axes_.size(); ++i) {
      Tensor& rows = outputs[carried_ + i];
      const int axis = axis_within(stacked_axes_[i], rows.rank() + 1);
      rows = unsqueeze(rows, {axis});
      Dims shape = rows.shape();
      shape[axis] = count_trips(inputs, results[0]);
      rows = expand(rows, shape);
    }
    return outputs;
  }

 private:
  static bool is_always_true(const Tensor& condition) {
    return !condition.defined() || (!Internal::state(condition).builder && condition.size() == 1 &&
                                    as_type(condition, DataType::Bool).to_vector<bool>()[0]);
  }

  std::int64_t count_trips(const Inputs& operands, const Tensor& next_condition) const {
    if (!scanned_axes_.empty()) {
      const Tensor& whole = operands[Loop::kFirstCarried + carried_];
      return whole.shape()[axis_within(scanned_axes_[0], whole.rank())];
    }
    if (!operands[Loop::kTripLimit].defined() || !is_always_true(operands[Loop::kFirstCondition]) ||
        !is_always_true(next_condition))
      throw NeedsInputValues();
    return std::max<std::int64_t>(
        read_extent(operands[Loop::kTripLimit], "the trip count").pinned(), 0);
  }

  std::int64_t carried_;
  Dims trip_shape_;
  std::vector<std::int64_t> scanned_axes_;
  std::vector<std::int64_t> stacked_axes_;
};

template <auto Step>
Decomposition define_loop_step(AttributeReader& node) {
  return std::bind_front(Step, LoopOutline(node));
}

template <Decomposition (*define)(AttributeReader&)>
Composite composite_by(std::string name, Attributes attributes = {}) {
  static const Definition definition{.name = "control flow",
                                     .since_opset = 0,
                                     .inputs = {0, InputCount::kAny},
                                     .steps = define,
                                     .takes_containers = true};
  return {std::move(name), &definition, std::move(attributes)};
}

}  // namespace

Composite deciding(std::string name) { return composite_by<define_decision>(std::move(name)); }
Composite taking_branch(std::string name) { return composite_by<define_branch>(std::move(name)); }
Composite passing_on(std::string name) { return {std::move(name), &definition_of("Identity")}; }

Composite entering(std::string name, const Loop& loop) {
  return composite_by<define_loop_step<&LoopOutline::first_parameters>>(
      std::move(name), LoopOutline::attributes_of(loop));
}

Composite repeating(std::string name, const Loop& loop) {
  return composite_by<define_loop_step<&LoopOutline::results_after_trips>>(
      std::move(name), LoopOutline::attributes_of(loop));
}

}  // namespace tercet::composites
