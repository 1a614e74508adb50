// A recurrence takes one dispatch for each step, and two where the reset gate scales the hidden
// state.
#include <string>

#include "core/base/fail.hpp"
#include "core/kernels/recurrent_step.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

constexpr std::int64_t kGroupUnits = 4;
constexpr std::int64_t kStepGroupSize = 64;

class RecurrencePlanner {
 public:
  RecurrencePlanner(const Recurrence& op, const KernelSpec& spec)
      : op_(op), spec_(spec), shape_(op, spec), step_(op, spec.output.type) {}

  PassPlan plan(const GpuLimits& limits) const {
    const std::array<WorkAxis, 3> axes{
        {{shape_.steps * phases(), 1, 1}, {shape_.rows}, {shape_.units, kGroupUnits}}};
    const auto describe = [this](const Box& box) { return launch_of(box); };
    PassPlan plan{{}, step_.reset_hidden ? byte_size(reset_rows().info()) : 0};
    plan.passes.push_back(make_pass(shader(), axes, describe, limits));
    return plan;
  }

 private:
  std::int64_t phases() const { return step_.reset_hidden ? 2 : 1; }
  View reset_rows() const { return View::dense({DataType::Float, {shape_.rows, shape_.units}}); }

  // Calls `visit` with each expression, its function's name, and the macro that calls that.
  template <class Visit>
  void for_each_expression(const Visit& visit) const {
    if (step_.reset_hidden) visit(*step_.reset_hidden, "reset_hidden", "RESET_HIDDEN");
    if (step_.new_cell) visit(*step_.new_cell, "new_cell", "NEW_CELL");
    visit(step_.new_hidden, "new_hidden", "NEW_HIDDEN");
  }

  Shader shader() const {
    Shader shader{
        .name = "recurrence_float32",
        .text = fmt::format("#define GROUP_UNITS {}u\n#define GATES {}\n#define RESETS_EARLY {:d}\n"
                            "#define EXTRA_ROWS {}\n#define HAS_LIVE {:d}\n",
                            kGroupUnits, shape_.gates, step_.reset_hidden.has_value(),
                            extra_rows(op_), shape_.live_input.has_value()),
        .buffers = {"fed", "weights", "hidden"},
        .group_size = kStepGroupSize,
        .shared_words = 4 * kStepGroupSize};
    if (step_.reset_hidden || step_.new_cell) shader.buffers.emplace_back("other");
    if (shape_.extras_input) shader.buffers.emplace_back("extras");
    if (shape_.live_input) shader.buffers.emplace_back("live");
    for_each_expression(
        [&](const Expression& expression, std::string_view name, std::string_view macro) {
          shader.text +=
              expression_code(expression, name) + fmt::format("#define {} {}(c", macro, name);
          for (const int input : inputs_read(expression)) shader.text += ", " + input_name(input);
          shader.text += ")\n";
        });
    if (shape_.live_input)
      shader.text += "#include \"elements/load.shader\" name=live bytes=1 lanes=4\n";
    shader.text += "#include \"recurrence/step.shader\"\n";
    return shader;
  }

  // The box has one phase of one step, since a longer one is cut before it is described.
  ShaderLaunch launch_of(const Box& box) const {
    const std::int64_t step = box[0].begin / phases();
    const Range rows = box[1];
    const Range units = box[2];
    const View& fed = spec_.inputs[kFedInput];
    const View& weights = spec_.inputs[kRecurrentWeightsInput];
    const std::array<Range, 2> in_step{{{step, 1}, rows}};
    const auto state = [&](std::int64_t number) {
      return Operand{kOutputSlot,
                     within(spec_.output, std::array{Range{number, 1}, Range{step, 2}, rows})};
    };
    const std::int64_t row_groups = divide_up(units.count, kGroupUnits);
    ShaderLaunch launch{
        {{kFedInput, within(fed, in_step)}, {kRecurrentWeightsInput, weights}, state(0)},
        {},
        rows.count * row_groups * kStepGroupSize};
    Parameters& parameters = launch.parameters;
    parameters.add("depth", shape_.units);
    parameters.add("first_unit", units.begin);
    parameters.add_count("row_groups", row_groups);
    parameters.add("state_step", shape_.rows * shape_.units);
    parameters.add("weights_depth_step", weights.strides[0]);
    parameters.add("weights_unit_step", weights.strides[1]);
    parameters.add("weights_gate_step", weights.strides[1] * shape_.units);
    parameters.add("fed_row_step", fed.strides[1]);
    parameters.add("fed_unit_step", fed.strides[2]);
    parameters.add("fed_gate_step", fed.strides[2] * shape_.units);
    if (step_.new_cell) launch.operands.push_back(state(1));
    if (step_.reset_hidden) {
      launch.operands.push_back({kWorkspaceSlot, within(reset_rows(), {&rows, 1})});
      parameters.add("is_reset_phase", box[0].begin % 2 == 0 ? 1 : 0);
    }
    if (const std::optional<int> input = shape_.extras_input) {
      const View& extras = spec_.inputs[*input];
      launch.operands.push_back({*input, extras});
      parameters.add("extras_row_step", extras.strides[0]);
      parameters.add("extras_unit_step", extras.strides[1]);
    }
    if (const std::optional<int> input = shape_.live_input) {
      launch.operands.push_back({*input, within(spec_.inputs[*input], in_step)});
      parameters.add("live_row_step", spec_.inputs[*input].strides[1]);
    }
    for_each_expression([&](const Expression& expression, std::string_view name, std::string_view) {
      add_constants(parameters, expression, name);
    });
    const auto terms =
        static_cast<double>(rows.count * row_groups * kGroupUnits * shape_.gates * shape_.units);
    launch.operations = 4 * terms + 200 * static_cast<double>(launch.invocations);
    launch.bytes = 4 * terms;
    return launch;
  }

  const Recurrence& op_;
  const KernelSpec& spec_;
  RecurrenceShape shape_;
  RecurrentStep step_;
};

}  // namespace

PassPlan prepare(const RecurrencePrimitive& recurrence, const KernelSpec& spec,
                 const GpuLimits& limits) {
  return RecurrencePlanner(recurrence.options, spec).plan(limits);
}

}  // namespace tercet::shaders
