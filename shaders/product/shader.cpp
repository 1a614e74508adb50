#include "shaders/product/shader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/tensor/types.hpp"
#include "shaders/expression/expression_code.hpp"
#include "shaders/product/packing.hpp"
#include "shaders/product/winograd.hpp"

namespace tercet::shaders::product {
namespace {

// What the longest sums of a convolution leave of an invocation's loop iterations.
constexpr std::int64_t kStoreIterations = 16384;
static_assert(4 * kLongestHalfSum <= 1024, "exact_floats.shader sums as many words of bytes");

template <class Value>
std::string define(std::string_view name, const Value& value) {
  return fmt::format("#define {} {}\n", name, value);
}

std::string flag(std::string_view name, bool is_set) { return define(name, is_set ? 1 : 0); }

std::string_view file_of(Arithmetic arithmetic) {
  switch (arithmetic) {
    case Arithmetic::Floats: return "floats";
    case Arithmetic::Halves: return "halves";
    case Arithmetic::Wrapping: return "wrapping";
    case Arithmetic::Dots: return "dots";
    case Arithmetic::ExactFloats: break;
  }
  return "exact_floats";
}

std::string_view file_of(Way way) {
  switch (way) {
    case Way::Alone: return "alone";
    case Way::Team: return "team";
    case Way::Winograd: break;
  }
  return "winograd";
}

// The lists that spell out an invocation's tiles, since an array might not stay in registers.
std::string tile_lists(const Variant& variant) {
  std::string down;
  std::string across;
  std::string tiles;
  std::string words;
  for (int j = 0; j < variant.tile.columns / 4; ++j) across += fmt::format(" DO({})", j);
  for (int i = 0; i * 4 < variant.tile.rows; ++i) {
    down += fmt::format(" DO({})", i);
    for (int j = 0; j < variant.tile.columns / 4; ++j) tiles += fmt::format(" DO({}, {})", i, j);
  }
  for (int k = 0; k < std::max(variant.left_words, 1); ++k) words += " STEP";
  return define("FOR_EACH_DOWN(DO)", down) + define("FOR_EACH_ACROSS(DO)", across) +
         define("FOR_EACH_TILE(DO)", tiles) + define("FOR_EACH_WORD(STEP)", words);
}

// The steps of depthwise.shader along a line: each pixel is loaded once, for all that read it.
std::string depthwise_steps(const Problem& problem, const Variant& variant) {
  const int taps = variant.shared_taps;
  const int stride = taps > 1 ? static_cast<int>(problem.sliding[2].stride()) : 1;
  std::string steps;
  for (int pixel = 0; pixel < 3 * stride + taps; ++pixel) {
    if (pixel < taps) steps += fmt::format(" LOAD_TAP({})", pixel);
    steps += fmt::format(" LOAD_PIXEL({})", pixel);
    for (int row = 0; row < 4; ++row) {
      const int tap = pixel - row * stride;
      if (tap >= 0 && tap < taps) steps += fmt::format(" MULTIPLY({}, {}, {})", row, tap, pixel);
    }
  }
  return define("STEPS_ALONG_X", steps);
}

// What words.shader and right.shader take.
std::string word_definitions(const Problem& problem, const Variant& variant) {
  return define("ELEMENT_BYTES", size_of(problem.type())) +
         define("WORD_TERMS", variant.word_terms) +
         define("PANEL_VECTORS", fmt::format("{}u", Panels::kColumns / 4)) +
         flag("HAS_ZERO_POINTS", problem.has_zero_points());
}

std::string definitions(const Problem& p, const Variant& v, bool is_cut) {
  std::string text = word_definitions(p, v) + tile_lists(v);
  if (kFloats.contains(p.type())) {
    text += fmt::format("#define FROM_FLOAT_BITS from_{0}\n#define TO_FLOAT_BITS to_{0}\n",
                        float_suffix(p.type())) +
            flag("IS_FLOAT16", p.type() == DataType::Float16);
  }
  if (p.has_zero_points()) {
    text += define("LEFT_FLIP", fmt::format("{:#x}u", flip_of(p.type()))) +
            flag("NEEDS_ROW_SUMS", v.needs_row_sums) +
            flag("HAS_COLUMN_SUMS", v.right == RightForm::Packed);
  }
  if (p.multiplier > 0) text += depthwise_steps(p, v);
  return text + define("TILE_ROWS", std::min(v.tile.rows, 4)) +
         define("LONGEST_SHORT_SUM", fmt::format("{}u", kLongestHalfSum)) +
         define("ALL_ROWS", fmt::format("{}u", v.tile.rows)) +
         define("ALL_COLUMNS", fmt::format("{}u", v.tile.columns)) +
         flag("BIAS_IS_ALIGNED", v.has_aligned_bias) + define("LEFT_WORDS", v.left_words) +
         define("SHARED_TAPS", fmt::format("{}u", v.shared_taps)) +
         flag("HAS_BATCHES", p.has_batches()) +
         flag("HAS_BATCH_AXES", p.has_batches() && p.result.batches.rank() > 1) +
         flag("HAS_WINDOW", p.has_window()) + flag("HAS_BIAS", p.bias.has_value()) +
         flag("CARRIES", v.carries) + flag("IS_CUT", is_cut) + flag("IS_TEAM", v.way == Way::Team) +
         flag("LEFT_IN_BLOCKS", p.left.channels.block > 0) +
         flag("RESULT_IN_BLOCKS", p.result.channels.block > 0 || p.padding_lanes > 0) +
         flag("RIGHT_IN_QUADS", v.right != RightForm::Elements) +
         flag("RIGHT_IN_PANELS", v.is_packed()) + flag("IS_FUSED", v.fused.has_value()) +
         flag("STORES_ALIGNED", v.store == StoreForm::Aligned) +
         flag("STORES_DOWN", v.store == StoreForm::Down);
}

std::optional<AlignedRows> alignment_of(const Problem& problem, const Variant& variant) {
  if (variant.store != StoreForm::Aligned) return std::nullopt;
  const std::int64_t channels =
      problem.extents[kGroup] * problem.extents[kColumn] + problem.padding_lanes;
  return AlignedRows{problem.result.channels.block == 0 ? channels : 0};
}

std::string name_of(const Problem& problem, const Variant& variant) {
  const std::string_view path = variant.arithmetic == Arithmetic::Dots     ? "_dot"
                                : variant.arithmetic == Arithmetic::Halves ? "_half_sums"
                                                                           : "";
  return fmt::format("{}{}{}_{}{}", problem.name,
                     variant.way == Way::Alone ? "" : fmt::format("_{}", file_of(variant.way)),
                     path, to_string(problem.has_zero_points() ? DataType::Int32 : problem.type()),
                     variant.fused ? "_" + variant.fused->name() : "");
}

}  // namespace

Shader product_shader(const Problem& problem, const Variant& variant, bool is_cut) {
  Shader shader{.name = name_of(problem, variant),
                .text = definitions(problem, variant, is_cut),
                .buffers = {"left", "right", "result"},
                .group_size = variant.group_size,
                .uses = {.float16_arithmetic = variant.arithmetic == Arithmetic::Halves,
                         .dot_products = variant.arithmetic == Arithmetic::Dots}};
  if (variant.carries || variant.way == Way::Team)
    shader.shared_words =
        variant.group_size * std::max(variant.tile.rows, 4) * variant.tile.columns;
  if (variant.left_words > 0)
    shader.access_in_vectors("left", 4 * static_cast<std::size_t>(variant.left_words));
  if (variant.has_aligned_bias) shader.access_in_vectors("bias", 4 * size_of(problem.type()));
  if (variant.store == StoreForm::Aligned)
    shader.access_in_vectors("result", 4 * size_of(problem.result.batches.type));
  if (is_cut) shader.buffers.emplace_back("partial");
  if (problem.bias) shader.buffers.emplace_back("bias");
  if (problem.has_zero_points())
    shader.buffers.insert(shader.buffers.end(), {"left_zero", "right_zero"});
  if (variant.way == Way::Winograd) {
    shader.buffers.insert(shader.buffers.end(), {"points", "magnitudes"});
    shader.access_in_vectors("points", 4 * size_of(problem.type()));
    shader.text += winograd_definitions(problem.type());
  }
  if (variant.fused) {
    variant.fused->check_iterations(std::int64_t{variant.tile.rows} * variant.tile.columns,
                                    kStoreIterations);
    variant.fused->add_to(shader, 4, alignment_of(problem, variant));
  }
  shader.text += fmt::format(
      "#include \"product/product.shader\" way={} arithmetic={} terms={} bytes={} total_bytes={} "
      "result_bytes={}\n",
      file_of(variant.way), file_of(variant.arithmetic),
      problem.multiplier > 0 ? "depthwise" : "dense", size_of(problem.type()),
      std::max<std::size_t>(size_of(problem.type()), 4), size_of(problem.result.batches.type));
  return shader;
}

Shader packing_shader(const Problem& problem, const Variant& variant) {
  return {
      .name = fmt::format("pack_{}", to_string(problem.type())),
      .text = fmt::format("{}#define RIGHT_IN_QUADS 0\n#include \"product/pack.shader\" bytes={}\n",
                          word_definitions(problem, variant), size_of(problem.type())),
      .buffers = {"right", "result"}};
}

}  // namespace tercet::shaders::product
