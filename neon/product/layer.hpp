// A convolution as its drivers see it.
#pragma once

#include <string>

#include "neon/product/geometry.hpp"
#include "neon/product/output.hpp"
#include "neon/product/packer.hpp"

namespace tercet::neon::product {

struct Layer {
  Layer(const ConvolutionPrimitive& convolution, KernelSpec given);

  bool is_integer() const { return geometry.zero_point_offset.has_value(); }
  /// "integer_depthwise_convolution", for a `kind` of "depthwise_".
  std::string family(std::string_view kind) const;

  /// The output, with the channels for its columns.
  OutputShape output_shape() const;
  /// [groups, terms, outputs of a group], with the terms in the order [z, y, x, channel].
  Factor weights(std::int64_t groups) const;
  /// The bias, which may be missing, or the weights' zero points: [groups, 1, outputs of a group].
  Factor bias(std::int64_t groups) const { return per_output(is_integer() ? -1 : 2, groups); }
  Factor weight_zero_points(std::int64_t groups) const {
    return per_output(is_integer() ? 3 : -1, groups);
  }

  KernelSpec spec;  ///< Where x has one block, or blocks of one channel, it is plain here.
  Geometry geometry;

 private:
  Factor per_output(int input, std::int64_t groups) const;
};

/// Makes channel axis `axis` into [groups, channels of a group].
View grouped(View view, int axis, std::int64_t groups);

}  // namespace tercet::neon::product
