// The elementwise kernel. Each expression has a general program, whose paths shapes, strides and
// alignment choose at run time, and one without branches for large dense tensors.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/fail.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/expression/expression_cost.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

// Below this a launch takes longer than either program, so a second one is not worth compiling.
constexpr std::int64_t kLeastDenseElements = 4096;
constexpr std::int64_t kDenseGranule = kQuadBytes;  // Elements that are whole packets in any type.

// The inputs that are read, then the output, arranged so that the output's addresses ascend.
std::vector<Operand> arranged_operands(const Expression& expression, const KernelSpec& spec) {
  std::vector<Operand> operands;
  for (const int number : inputs_read(expression))
    operands.push_back({number, spec.inputs[number]});
  operands.push_back({kOutputSlot, spec.output});

  const Dims order = axes_by_stride(spec.output);
  for (Operand& operand : operands) {
    for (int axis = 0; axis < spec.output.rank(); ++axis) {
      const std::int64_t extent = spec.output.shape[axis];
      if (spec.output.strides[axis] >= 0) continue;
      operand.view = sliced(operand.view, axis, extent - 1, extent, -1);
    }
    operand.view = permuted(operand.view, order);
  }
  return operands;
}

// 128 bits of the widest operand, but at least 4, which fill a word of any output. Complex128 goes
// one at a time; since it is only moved, the output has that type whenever an input does.
int lanes_for(std::span<const Operand> operands) {
  if (size_of(operands.back().view.type) == kQuadBytes) return 1;
  std::size_t widest = 1;
  for (const Operand& operand : operands) widest = std::max(widest, size_of(operand.view.type));
  return std::max(static_cast<int>(kQuadBytes / widest), 4);
}

bool is_dense(const Operand& operand) {
  const View& view = operand.view;
  return view.rank() == 1 && view.strides[0] == 1 && view.size() >= kLeastDenseElements &&
         view.size() % kDenseGranule == 0 && view.offset % kDenseGranule == 0;
}

// `prefix` starts the names of the two templates in map/.
Shader map_shader(const Expression& expression, std::span<const Operand> operands, int lanes,
                  std::string_view prefix) {
  Shader shader{fmt::format("{}_{}", expression.name(), to_string(expression.result_type())),
                expression_code(expression, kEvaluate),
                {}};
  std::string input_list = "#define FOR_EACH_INPUT(DO)";
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    const std::string& name = shader.buffers.emplace_back(input_name(i));
    const std::size_t bytes = size_of(operands[i].view.type);
    shader.text += fmt::format("#include \"map/{}input.shader\" name={} bytes={} lanes={}\n",
                               prefix, name, bytes, lanes);
    input_list += fmt::format(" DO({}, {}u)", name, bytes);
  }
  shader.buffers.emplace_back("result");
  shader.text += fmt::format("{}\n#include \"map/{}map.shader\" bytes={} lanes={}\n", input_list,
                             prefix, size_of(expression.result_type()), lanes);
  return shader;
}

// Whatever the cuts, which depend on offsets, and may leave axes that no longer coalesce.
void check_parameters(const Expression& expression, std::span<const Operand> operands) {
  Parameters constants;
  add_constants(constants, expression, kEvaluate);
  const std::size_t per_operand = Parameters::most_axes_words(operands.back().view.rank()) + 1;
  const std::size_t words = constants.words().size() + operands.size() * per_operand + 2;
  if (words <= kMaxGpuParameters) return;
  fail(ErrorCode::Unsupported, "{}: may need {} parameters, but a dispatch takes {}",
       expression.name(), words, kMaxGpuParameters);
}

}  // namespace

PassPlan prepare(const MapPrimitive& map, const KernelSpec& spec, const GpuLimits& limits,
                 const KernelShape& shape) {
  const std::vector<Operand> operands = arranged_operands(map.expression, spec);
  const int lanes = lanes_for(operands);
  check_iterations(map.expression, operands, lanes);
  check_parameters(map.expression, operands);
  const double operations = operations_per_element(map.expression, spec.output.rank());

  const auto describe = [&](const Box& box) {
    ShaderLaunch launch;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const View part = within(operands[i].view, box);
      const std::string name = i + 1 < operands.size() ? input_name(i) : "result";
      launch.operands.push_back({operands[i].slot, part});
      launch.parameters.add_axes(name + "_axes", part);
      launch.bytes += memory_traffic(part);
    }
    const View& result = launch.operands.back().view;
    const auto per_quad = static_cast<std::int64_t>(kQuadBytes / size_of(result.type));
    const std::int64_t skew = result.offset % std::min<std::int64_t>(lanes, per_quad);
    launch.parameters.add("count", result.size());
    launch.parameters.add("skew", skew);
    add_constants(launch.parameters, map.expression, kEvaluate);
    launch.invocations = divide_up(skew + result.size(), lanes);
    launch.operations = operations * result.size();
    return launch;
  };
  const bool all_are_dense = lanes > 1 && std::ranges::all_of(operands, is_dense);
  Shader shader = map_shader(map.expression, operands, lanes,
                             all_are_dense ? "dense_" : (lanes == 1 ? "quad_" : ""));
  shader.group_size = shape.group_size;
  for (std::size_t i = 0; all_are_dense && i < operands.size(); ++i)
    shader.access_in_vectors(shader.buffers[i], lanes * size_of(operands[i].view.type));
  std::vector<WorkAxis> axes = work_axes(operands.back().view.shape);
  if (all_are_dense) axes[0].granule = kDenseGranule;
  return {{make_pass(std::move(shader), axes, describe, limits)}};
}

}  // namespace tercet::shaders
