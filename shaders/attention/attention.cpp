// Attention is one pass. Where that would leave a GPU idle, as one query does, or where an
// invocation would run too long, it takes the keys in chunks, and a second pass merges those.
#include <bit>
#include <limits>
#include <string>

#include "core/base/fail.hpp"
#include "core/kernels/attention_shape.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

class AttentionPlanner {
 public:
  AttentionPlanner(const Attention& op, const KernelSpec& spec)
      : op_(op),
        spec_(spec),
        shape_(spec),
        chunk_keys_(choose_chunk()),
        chunks_(divide_up(shape_.keys, chunk_keys_)) {}

  PassPlan plan(const GpuLimits& limits) const {
    constexpr std::int64_t kMostDepth = 2048;
    constexpr std::int64_t kMostChunks = 16384;
    if (shape_.depth > kMostDepth || chunks_ > kMostChunks)
      fail(ErrorCode::Unsupported, "attention: a GPU takes up to {} keys of {} terms",
           kMostChunks * kLongestChunk, kMostDepth);
    const std::array<WorkAxis, 4> axes{
        {{shape_.batches}, {shape_.key_heads}, {shape_.queries, kRows}, {chunks_}}};
    PassPlan plan{{}, chunks_ > 1 ? byte_size(results().info()) : 0};
    plan.passes.push_back(make_pass(
        shader(), axes, [this](const Box& box) { return launch_of(box); }, limits));
    if (chunks_ > 1) plan.passes.push_back(merging_pass(limits));
    return plan;
  }

 private:
  // Of attend.shader.
  static constexpr std::int64_t kTeam = 16;
  static constexpr std::int64_t kRows = 4;
  static constexpr std::int64_t kFactWords = 24;
  static constexpr std::int64_t kBlock = 64;
  static constexpr std::int64_t kLongestChunk = 4096;

  std::int64_t slabs() const { return divide_up(shape_.width, kBlock); }

  std::int64_t choose_chunk() const {
    constexpr std::int64_t kEnoughGroups = 128;
    if (shape_.keys <= 2 * kBlock) return shape_.keys;
    const std::int64_t groups =
        shape_.batches * shape_.key_heads * divide_up(shape_.rows(), kRows) * slabs();
    const std::int64_t even = divide_up(shape_.keys, divide_up(kEnoughGroups, groups));
    return std::min(divide_up(even, kBlock) * kBlock, kLongestChunk);
  }

  // [B, S, H, chunks, numbers].
  View results() const {
    const Dims& shape = spec_.output.shape;
    View view =
        View::dense({DataType::Float,
                     {shape[0], shape[1], shape[2], chunks_, shape[3] + (chunks_ > 1 ? 2 : 0)}});
    if (chunks_ == 1) view.offset = spec_.output.offset;
    return view;
  }

  Shader shader() const {
    const std::size_t mask_bytes =
        shape_.mask_input ? size_of(spec_.inputs[*shape_.mask_input].type) : 0;
    Shader shader{.name = "attention_float32",
                  .text = fmt::format(
                      "#define HAS_SOFTCAP {:d}\n#define HAS_SPANS {:d}\n#define MASK_BYTES {}\n",
                      op_.softcap > 0, shape_.spans_input.has_value(), mask_bytes),
                  .buffers = {"queries", "keys", "values", "result"},
                  .group_size = kTeam,
                  .shared_words = kFactWords + kRows * (3 * kTeam + kBlock)};
    for (const int input : {kQueriesInput, kKeysInput, kValuesInput}) {
      const View& view = spec_.inputs[input];
      shader.text += four_floats_of(shader.buffers[input], view, has_aligned_fours(view));
    }
    if (shape_.mask_input) shader.buffers.emplace_back("mask");
    if (shape_.spans_input) shader.buffers.emplace_back("spans");
    shader.text +=
        fmt::format("#define SWALLOWING_BIAS {}u\n", std::bit_cast<std::uint32_t>(kSwallowingBias));
    if (mask_bytes == 1)
      shader.text += "#include \"elements/load.shader\" name=mask bytes=1 lanes=4\n";
    if (op_.softcap > 0) shader.text += "#include \"math/tanh.shader\"\n";
    shader.text += "#include \"attention/attend.shader\"\n";
    return shader;
  }

  static void add_operand(ShaderLaunch& launch, const std::string& name, Slot slot,
                          const View& view) {
    launch.operands.push_back({slot, view});
    const int row_axis = view.rank() == 3 ? 1 : 2;
    launch.parameters.add(name + "_batch_step", view.strides[0]);
    if (row_axis == 2) launch.parameters.add(name + "_head_step", view.strides[1]);
    launch.parameters.add(name + "_row_step", view.strides[row_axis]);
    launch.parameters.add(name + "_step", view.strides.back());
  }

  void add_stand_ins(Parameters& parameters) const {
    constexpr auto kNan = std::bit_cast<std::uint32_t>(std::numeric_limits<float>::quiet_NaN());
    parameters.add("if_masked", op_.undefined_rows == UndefinedRows::Nan ? kNan : 0);
    parameters.add("if_undefined", op_.undefined_rows == UndefinedRows::Zero ? 0 : kNan);
  }

  ShaderLaunch launch_of(const Box& box) const {
    const Range batches = box[0];
    const Range key_heads = box[1];
    const Range queries = box[2];
    const Range chunks = box[3];
    const Range heads{key_heads.begin * shape_.group, key_heads.count * shape_.group};
    const Range keys{
        chunks.begin * chunk_keys_,
        std::min(chunks.count * chunk_keys_, shape_.keys - chunks.begin * chunk_keys_)};
    const std::int64_t tiles = divide_up(queries.count * shape_.group, kRows);
    const std::int64_t teams = batches.count * key_heads.count * tiles * slabs();
    ShaderLaunch launch{{}, {}, teams * chunks.count * kTeam};
    const auto add_input = [&](const std::string& name, int input,
                               std::initializer_list<Range> ranges) {
      add_operand(launch, name, input, within(spec_.inputs[input], ranges));
    };
    add_input("queries", kQueriesInput, {batches, heads, queries});
    add_input("keys", kKeysInput, {batches, key_heads, keys});
    add_input("values", kValuesInput, {batches, key_heads, keys});
    add_operand(
        launch, "result", chunks_ > 1 ? kWorkspaceSlot : kOutputSlot,
        within(permuted(results(), {0, 2, 1, 3, 4}), std::array{batches, heads, queries, chunks}));
    if (shape_.mask_input) add_input("mask", *shape_.mask_input, {batches, heads, queries, keys});
    if (shape_.spans_input) add_input("spans", *shape_.spans_input, {batches, queries});

    Parameters& parameters = launch.parameters;
    parameters.add_count("slabs", slabs());
    parameters.add_count("tiles", tiles);
    parameters.add_count("key_heads", key_heads.count);
    parameters.add_count("chunks", chunks.count);
    parameters.add_count("group", shape_.group);
    parameters.add("row_count", queries.count * shape_.group);
    parameters.add("first_key", keys.begin);
    parameters.add("key_count", keys.count);
    parameters.add("chunk_keys", chunk_keys_);
    parameters.add("depth", shape_.depth);
    parameters.add("width", shape_.width);
    parameters.add("is_partial", chunks_ > 1 ? 1 : 0);
    parameters.add("factor", std::bit_cast<std::uint32_t>(op_.softcap > 0 ? op_.scale / op_.softcap
                                                                          : op_.scale));
    parameters.add("softcap", std::bit_cast<std::uint32_t>(op_.softcap));
    add_stand_ins(parameters);
    const double terms =
        static_cast<double>(teams * keys.count) * static_cast<double>(shape_.depth + kBlock);
    launch.operations = 2 * kRows * terms;
    launch.bytes = terms;  // The cache serves neighbouring tiles.
    return launch;
  }

  Pass merging_pass(const GpuLimits& limits) const {
    const std::int64_t rows = spec_.output.size() / shape_.width;
    const View partials = View::dense({DataType::Float, {rows, chunks_ * (shape_.width + 2)}});
    const View output{
        DataType::Float, {rows, shape_.width}, {shape_.width, 1}, spec_.output.offset};
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch{
          {{kWorkspaceSlot, within(partials, box)}, {kOutputSlot, within(output, box)}},
          {},
          box[0].count * shape_.width};
      launch.parameters.add("element_count", launch.invocations);
      launch.parameters.add_count("width", shape_.width);
      launch.parameters.add("chunks", chunks_);
      add_stand_ins(launch.parameters);
      launch.operations = 50 * static_cast<double>(launch.invocations * chunks_);
      return launch;
    };
    return make_pass({"attention_float32_merge",
                      "#include \"attention/merge.shader\"\n",
                      {"partials", "result"}},
                     std::array{WorkAxis{rows}}, describe, limits);
  }

  const Attention& op_;
  const KernelSpec& spec_;
  AttentionShape shape_;
  std::int64_t chunk_keys_;
  std::int64_t chunks_;
};

}  // namespace

PassPlan prepare(const AttentionPrimitive& attention, const KernelSpec& spec,
                 const GpuLimits& limits) {
  return AttentionPlanner(attention.options, spec).plan(limits);
}

}  // namespace tercet::shaders
