// The product with block-quantised weights, which are unpacked in registers.
#include <bit>
#include <string>

#include "core/base/fail.hpp"
#include "core/kernels/quantized_weights.hpp"
#include "shaders/families.hpp"
#include "shaders/fusion/fused_code.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

enum class Method : std::uint8_t {
  Floats,
  DynamicRow,  ///< As the next, each group rounds its one row into shared memory.
  SharedBytes,
  Bytes,  ///< A pass of its own rounds the rows.
};

class QuantizedPlanner {
 public:
  QuantizedPlanner(const BlockQuantizedMatMul& op, const KernelSpec& spec, const GpuLimits& limits)
      : spec_(spec),
        fused_(FusedCode::for_store(spec, limits)),
        weights_(op, spec, kTileColumns),
        is_packed_(spec.is_constant(kCodesInput) && spec.is_constant(kScalesInput) &&
                   (!weights_.has_shifts() || spec.is_constant(kZeroPointsInput))),
        method_(method_for(op, limits.capabilities)),
        tile_rows_(rows() == 1 || method_ == Method::DynamicRow ? 1 : 4),
        team_(divide_up(rows(), tile_rows_) * weights_.panels() < kEnoughInvocations ? kTeam : 1) {}

  PassPlan plan(const GpuLimits& limits) const {
    // More would be too many iterations for one invocation.
    constexpr std::int64_t kMostDepth = 1 << 15;
    const std::int64_t most =
        method_ == Method::DynamicRow ? kMostDynamicDepth : kMostDepth * team_;
    if (depth() > most)
      fail(ErrorCode::Unsupported, "block_quantized_matmul: a GPU takes up to {} terms", most);
    const std::array<WorkAxis, 2> axes{{{rows(), tile_rows_}, {weights_.panels()}}};
    PassPlan plan;
    if (method_ == Method::Bytes) {
      plan.workspace_bytes = byte_size(rounded_rows().info());
      plan.passes.push_back(rounding_pass(limits));
    }
    plan.passes.push_back(make_pass(
        shader(), axes, [this](const Box& box) { return launch_of(box); }, limits));
    for (int input = kCodesInput; is_packed_ && input < std::ssize(spec_.inputs); ++input)
      plan.packings.push_back(weights_.packing(input));
    return plan;
  }

 private:
  static constexpr std::int64_t kTileColumns = 4;
  static constexpr std::int64_t kInvocations = 64;  // In a group.
  static constexpr std::int64_t kTeam = 16;
  static constexpr std::int64_t kEnoughInvocations = 4096;
  static constexpr std::int64_t kLeastSharedRow = 2048;  // So that most depths share a program.
  static constexpr std::array kBuffers{"left", "codes", "scales", "zeros"};

  std::int64_t rows() const { return spec_.output.shape[0]; }
  std::int64_t depth() const { return spec_.inputs[0].shape[1]; }

  // See span.shader.
  std::int64_t span() const { return weights_.block_terms() % 32 == 0 ? 32 : 16; }
  std::int64_t spans() const { return divide_up(depth(), span()); }
  std::int64_t rounded_words(std::int64_t terms) const { return terms / span() * (span() / 4 + 4); }
  View rounded_rows() const {
    return View::dense(
        {DataType::Uint32,
         {divide_up(rows(), tile_rows_) * tile_rows_, rounded_words(spans() * span())}});
  }
  std::int64_t shared_terms() const {
    return std::bit_ceil<std::uint64_t>(std::max(depth(), kLeastSharedRow));
  }
  bool is_of_bytes() const { return method_ == Method::Bytes || method_ == Method::SharedBytes; }

  Method method_for(const BlockQuantizedMatMul& op, const GpuCapabilities& capabilities) const {
    constexpr std::int64_t kLongestBlock = 256;  // Each of its spans reads it whole.
    constexpr std::int64_t kMostSharedWords = 3072;
    if (op.rounding == RowRounding::Dynamic) return Method::DynamicRow;
    if (op.rounding == RowRounding::None || !capabilities.dot_products ||
        weights_.block_terms() > kLongestBlock)
      return Method::Floats;
    if (rows() > 1) return Method::Bytes;
    return rounded_words(shared_terms()) <= kMostSharedWords ? Method::SharedBytes : Method::Floats;
  }

  // What both passes start with.
  std::string definitions(bool reads_floats) const {
    const View& left = spec_.inputs[0];
    const std::string floats =
        four_floats_of("left", left, has_aligned_fours(left) && depth() % kBlockUnit == 0);
    return fmt::format("#define BITS {}u\n#define HAS_FOUR_BITS {:d}\n#define SPAN {}u\n{}",
                       weights_.bits(), weights_.bits() == 4, is_of_bytes() ? span() : 0,
                       reads_floats ? floats : "");
  }

  void add_left(Parameters& parameters, const View& left) const {
    parameters.add("depth", depth());
    parameters.add("left_row_step", left.strides[0]);
    parameters.add("left_step", left.strides[1]);
    parameters.add_count("block_slices", weights_.block_terms() / kBlockUnit);
    if (is_of_bytes()) parameters.add_count("spans", spans());
  }

  Pass rounding_pass(const GpuLimits& limits) const {
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch{
          {{0, within(spec_.inputs[0], box)}, {kWorkspaceSlot, within(rounded_rows(), box)}},
          {},
          box[0].count * spans()};
      launch.parameters.add("rows", box[0].count);
      add_left(launch.parameters, spec_.inputs[0]);
      launch.operations =
          static_cast<double>(launch.invocations * (8 * span() + 2 * weights_.block_terms()));
      launch.bytes = static_cast<double>(launch.invocations * 6 * span());
      return launch;
    };
    return make_pass({.name = "block_quantized_matmul_rows",
                      .text = definitions(true) + "#include \"quantized/round_rows.shader\"\n",
                      .buffers = {"left", "rounded"},
                      .uses = {.dot_products = true}},
                     std::array{WorkAxis{rows()}}, describe, limits);
  }

  Shader shader() const {
    const bool shares_row = method_ == Method::DynamicRow || method_ == Method::SharedBytes;
    Shader shader{
        .name = fmt::format("block_quantized_matmul_{}{}float32", is_of_bytes() ? "dot_" : "",
                            fused_ ? fused_->name() + "_" : ""),
        .text = definitions(method_ != Method::Bytes) +
                fmt::format("#define ROWS {}\n#define TEAM {}u\n#define HAS_TEAMS {:d}\n"
                            "#define PACKED {:d}\n#define HAS_ZERO_POINTS {:d}\n",
                            tile_rows_, team_, team_ > 1, is_packed_, weights_.has_shifts()),
        .buffers = {kBuffers.begin(), kBuffers.begin() + spec_.inputs.size()},
        .group_size = kInvocations,
        .shared_words = team_ > 1 || shares_row ? std::uint32_t{kTileColumns * kInvocations} : 0,
        .uses = {.dot_products = is_of_bytes()}};
    shader.buffers.emplace_back("result");
    if (const std::optional<FloatCodes>& format = weights_.float_codes()) {
      shader.text += fmt::format(
          "#define CODE_SHIFT {}u\n#define CODE_MASK {}u\n#define CODE_REBIAS {}u\n"
          "#define LEAST_NORMAL_BITS {}u\n",
          format->shift, format->mask, format->rebias,
          std::bit_cast<std::uint32_t>(format->least_normal));
    }
    if (method_ == Method::DynamicRow) {
      shader.shared_words += shared_terms() / 4;
      shader.text += "#include \"quantized/dynamic_row.shader\"\n";
    } else if (method_ == Method::SharedBytes) {
      shader.shared_words += rounded_words(shared_terms());
      shader.text += "#include \"quantized/shared_row.shader\"\n";
    }
    if (!is_packed_)
      shader.text += "#include \"elements/load.shader\" name=codes bytes=1 lanes=4\n";
    if (fused_) {
      constexpr std::int64_t kStoreIterations = 16384;
      fused_->check_iterations(tile_rows_ * kTileColumns, kStoreIterations);
      fused_->add_to(shader, kTileColumns);
      shader.text += "#define IS_FUSED\n";
    }
    shader.text +=
        fmt::format("#include \"quantized/multiply{}.shader\"\n", is_of_bytes() ? "_bytes" : "");
    return shader;
  }

  void add_weights(ShaderLaunch& launch, Range tiles, Range columns) const {
    Parameters& parameters = launch.parameters;
    for (int input = kCodesInput; input < std::ssize(spec_.inputs); ++input) {
      const View& given = spec_.inputs[input];
      if (is_packed_) {
        const View panels =
            View::dense({DataType::Uint32, {weights_.panels(), weights_.panel_bytes(input) / 4}});
        launch.operands.push_back({input, within(panels, {&tiles, 1})});
        continue;
      }
      launch.operands.push_back({input, within(given, {&columns, 1})});
      parameters.add(fmt::format("{}_column_step", kBuffers[input]), given.strides[0]);
      parameters.add(fmt::format("{}_block_step", kBuffers[input]), given.strides[1]);
    }
    const View& codes = spec_.inputs[kCodesInput];
    parameters.add("blocks", weights_.blocks());
    parameters.add("tile_words", weights_.panel_bytes(kCodesInput) / kQuadBytes);
    parameters.add("block_bytes", codes.shape[2]);
    parameters.add("codes_step", codes.strides[2]);
    parameters.add("signed_shift", codes.type == DataType::Int8 ? weights_.middle_code() : 0);
  }

  ShaderLaunch launch_of(const Box& box) const {
    const Range own_rows = box[0];
    const Range tiles = box[1];
    const Range columns{
        tiles.begin * kTileColumns,
        std::min(tiles.count * kTileColumns, weights_.columns() - tiles.begin * kTileColumns)};
    const std::int64_t strips = divide_up(own_rows.count, tile_rows_);
    const std::int64_t groups_across = divide_up(tiles.count, kInvocations / team_);
    const bool is_rounded = method_ == Method::Bytes;
    const Range read_rows{own_rows.begin, is_rounded ? strips * tile_rows_ : own_rows.count};
    const View left = is_rounded ? rounded_rows() : spec_.inputs[0];
    ShaderLaunch launch{{{is_rounded ? kWorkspaceSlot : 0, within(left, {&read_rows, 1})}},
                        {},
                        strips * groups_across * kInvocations};
    add_weights(launch, tiles, columns);
    launch.operands.push_back({kOutputSlot, within(spec_.output, std::array{own_rows, columns})});
    Parameters& parameters = launch.parameters;
    parameters.add_count("groups_across", groups_across);
    parameters.add("rows", own_rows.count);
    parameters.add("columns", columns.count);
    add_left(parameters, left);
    parameters.add("result_row_step", weights_.columns());
    const double weights =
        static_cast<double>(strips * columns.count) * static_cast<double>(depth());
    launch.operations = weights * static_cast<double>(tile_rows_ + (is_packed_ ? 5 : 15) +
                                                      (method_ == Method::DynamicRow ? 5 : 0));
    launch.bytes = weights;
    if (fused_) {
      parameters.add("mapped_first", own_rows.begin * weights_.columns() + columns.begin);
      fused_->add_to(launch, own_rows.count * columns.count);
    }
    return launch;
  }

  const KernelSpec& spec_;
  std::optional<FusedCode> fused_;
  QuantizedWeights weights_;
  bool is_packed_;
  Method method_;
  std::int64_t tile_rows_;
  std::int64_t team_;
};

}  // namespace

PassPlan prepare(const BlockQuantizedMatMulPrimitive& matmul, const KernelSpec& spec,
                 const GpuLimits& limits) {
  return QuantizedPlanner(matmul.options, spec, limits).plan(limits);
}

}  // namespace tercet::shaders
