#include "shaders/fusion/fused_code.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/kernels/product_type.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/expression/expression_cost.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

// Shaders hold the number of an element in 31 bits.
constexpr std::int64_t kMaxMapElements = (std::int64_t{1} << 31) - 1;
// The rest are kept for the family, whose need varies with its cuts, and so with offsets.
constexpr std::size_t kMaxMapParameters = kMaxGpuParameters - 136;

// How aligned_input.shader reads a view.
struct AlignedForm {
  bool has_rows;
  bool repeats;
  bool is_by_column;
};

std::optional<AlignedForm> aligned_form(View view, const AlignedRows& rows) {
  const int rank = coalesce({&view, 1}, 0, view.rank());
  if (rank == 0 || rank > 2 || view.shape.back() % 4 != 0) return std::nullopt;
  const bool repeats = view.strides.back() == 0;
  const bool is_aligned =
      view.strides.back() == 1 && view.offset % 4 == 0 && (rank == 1 || view.strides[0] % 4 == 0);
  if (!repeats && !is_aligned) return std::nullopt;
  return AlignedForm{rank == 2, repeats,
                     rank == 2 && view.strides[0] == 0 && view.shape[1] == rows.length};
}

}  // namespace

bool binds_whole(const View& view, const GpuLimits& limits) {
  const std::uint64_t bytes = footprint(view).size() * size_of(view.type);
  return bytes + limits.binding_alignment + kGpuBufferPadding <= binding_range(limits);
}

void check_binds_whole(std::string_view what, const View& view, const GpuLimits& limits) {
  if (binds_whole(view, limits)) return;
  fail(ErrorCode::Unsupported, "{} spans {} bytes, but must fit a binding of {} at any offset",
       what, footprint(view).size() * size_of(view.type), binding_range(limits));
}

std::optional<FusedCode> FusedCode::for_load(const KernelSpec& spec, const GpuLimits& limits) {
  if (!spec.load) return std::nullopt;
  return FusedCode(*spec.load, 0, std::nullopt, limits);
}

std::optional<FusedCode> FusedCode::for_store(const KernelSpec& spec, const GpuLimits& limits) {
  if (!spec.store) return std::nullopt;
  return FusedCode(*spec.store, static_cast<Slot>(spec.inputs.size()), product_type(spec), limits);
}

FusedCode::FusedCode(const FusedMap& map, Slot first_slot, std::optional<DataType> product_type,
                     const GpuLimits& limits)
    : expression_(map.expression), rank_(map.shape.size()) {
  if (size_of(result_type()) == kQuadBytes) {
    fail(ErrorCode::Unsupported, "a fused map cannot give {}", result_type());
  }
  if (map.shape.product() > kMaxMapElements) {
    fail(ErrorCode::Unsupported, "a fused map has {} elements; a GPU takes {}", map.shape.product(),
         kMaxMapElements);
  }
  for (const int number : inputs_read(expression_)) {
    if (product_type && number == 0) {
      arguments_ += fmt::format(" DO(product, {}u)", size_of(*product_type));
      continue;
    }
    const int position = product_type ? number - 1 : number;
    const View& view = map.inputs[position];
    check_binds_whole("an input of a fused map", view, limits);
    arguments_ += fmt::format(" DO({}, {}u)", input_name(inputs_.size()), size_of(view.type));
    inputs_.push_back({first_slot + position, view});
  }

  Parameters parameters;
  add_parameters(parameters);
  const std::size_t words = parameters.words().size() + inputs_.size();  // Each has an offset.
  if (words > kMaxMapParameters) {
    fail(ErrorCode::Unsupported, "{}: needs {} parameters, but a fused map takes {}", name(), words,
         kMaxMapParameters);
  }
}

void FusedCode::check_iterations(std::int64_t elements, std::int64_t budget) const {
  shaders::check_iterations(expression_, inputs_, elements, budget);
}

void FusedCode::add_to(Shader& shader, int most_lanes, std::optional<AlignedRows> aligned) const {
  // As in a map of its own: 128 bits of the widest operand, but at least 4.
  std::size_t widest = size_of(result_type());
  for (const Operand& input : inputs_) widest = std::max(widest, size_of(input.view.type));
  const int lanes = std::max(std::min(static_cast<int>(kQuadBytes / widest), most_lanes), 4);

  shader.text += expression_code(expression_, kEvaluate);
  std::string input_list;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::string& buffer = shader.buffers.emplace_back(input_name(i));
    const std::size_t bytes = size_of(inputs_[i].view.type);
    const std::string arguments = fmt::format("name={} bytes={} lanes={}", buffer, bytes, lanes);
    if (const auto form = aligned ? aligned_form(inputs_[i].view, *aligned) : std::nullopt) {
      shader.text += fmt::format(
          "#include \"fusion/aligned_input.shader\" {} has_rows={:d} repeats={:d} "
          "is_by_column={:d}\n",
          arguments, form->has_rows, form->repeats, form->is_by_column);
      if (!form->repeats) shader.access_in_vectors(buffer, 4 * bytes);
    } else {
      shader.text += fmt::format("#include \"fusion/input.shader\" {}\n", arguments);
    }
    input_list += fmt::format(" DO({})", buffer);
  }
  shader.text += fmt::format(
      "#define FOR_EACH_INPUT(DO){}\n#define FOR_EACH_ARGUMENT(DO){}\n"
      "#include \"fusion/mapped.shader\" bytes={} lanes={}\n",
      input_list, arguments_, size_of(result_type()), lanes);
}

void FusedCode::add_to(ShaderLaunch& launch, std::int64_t elements) const {
  add_parameters(launch.parameters);
  launch.operations += operations_per_element(expression_, rank_) * elements;
  for (const Operand& input : inputs_) {
    launch.operands.push_back(input);
    launch.bytes += memory_traffic(input.view) / input.view.size() * elements;
  }
}

void FusedCode::add_parameters(Parameters& parameters) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    parameters.add_axes(input_name(i) + "_axes", inputs_[i].view);
  }
  add_constants(parameters, expression_, kEvaluate);
}

}  // namespace tercet::shaders
