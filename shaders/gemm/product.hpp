// The host's side of product.shader, which matmul and convolution share.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "shaders/families.hpp"
#include "shaders/fusion/fused_code.hpp"

namespace tercet::shaders::gemm {

/// The most terms of a sum in one dispatch: lavapipe stops an invocation after 65,535 iterations.
inline constexpr std::int64_t kMaxTerms = 16384;

/// How four lines of a factor are read.
enum class Access : std::uint8_t {
  Scalars,      ///< Any type and strides.
  AlongDepth,   ///< One aligned 128-bit load gives four steps of a line.
  AcrossLines,  ///< One aligned 128-bit load gives a step of all four lines.
};

/// The granule for an axis of work with these strides: 4, which keeps tiles whole and vectors
/// aligned, unless so many steps would take up much of a binding.
std::int64_t granule(std::initializer_list<std::int64_t> strides, DataType type,
                     const GpuLimits& limits);

/// Whether `view` is made of aligned 128-bit vectors along `axis`, wherever `work` is cut.
bool has_vectors(const View& view, int axis, const WorkAxis& work);

struct Variant {
  DataType type = DataType::Float;  ///< Of the operands.
  Access left = Access::Scalars;
  Access right = Access::Scalars;
  int tile_rows = 4;
  std::optional<FusedCode> store{};
  std::uint32_t group_size = KernelShape().group_size;
  int tiles_down = 1;  ///< An invocation has this many by `tiles_across`, if its family can.
  int tiles_across = 1;
};

/// product.shader, with the buffers left, right, result and partial, and then the inputs of a fused
/// store. `folder`/`family`.shader follows it, or for several tiles wide_`family`.shader.
Shader product_shader(std::string_view family, const Variant& variant,
                      std::string_view folder = "gemm");

/// One box of work.
struct ProductPart {
  Operand left;    ///< [batch..., rows, depth, ...]
  Operand right;   ///< [batch..., depth, ...]
  View result;     ///< [batch..., rows, lines..., columns], a part of the contiguous output.
  int batch_rank;  ///< The same for all three.
  std::int64_t terms = 1;
  bool is_first = true;  ///< Whether the box has the first terms of its sums,
  bool is_last = true;   ///< and whether it has the last.
};

/// Adds the parameters `name` and `name`_divisor.
void add_count(Parameters& parameters, const std::string& name, std::int64_t count);

/// All that product.shader takes, for a part of `output`.
Launch product_launch(const ProductPart& part, const View& output, const Variant& variant);

/// With a workspace for the partial sums of `output`, if any piece of `pass` leaves them.
Plan product_plan(Pass pass, const View& output, const Variant& variant);

/// The axes [from, to) of `view`, for Parameters::add_axes.
inline View axes_between(const View& view, int from, int to) {
  return {view.type, view.shape.slice(from, to), view.strides.slice(from, to)};
}

}  // namespace tercet::shaders::gemm
