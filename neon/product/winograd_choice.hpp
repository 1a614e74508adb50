// Which of Winograd's forms suits a convolution, if any.
#pragma once

#include <optional>

#include "neon/product/kernels/winograd_forms.hpp"
#include "neon/product/layer.hpp"

namespace tercet::neon::product {

/// A form along x alone suits a window of any height and stride. For it, one pixel holds the
/// channels of `lines` taps down by `phases` pixels across, and the stride is then 1.
struct WindowFold {
  WindowFold(const Geometry& geometry, const WinogradForm& form)
      : lines(form.down.points() == 1 ? geometry.height.taps : 1),
        phases(geometry.width.stride),
        channels(lines * phases * geometry.group_inputs) {}

  bool changes_nothing() const { return lines * phases == 1; }

  std::int64_t lines;
  std::int64_t phases;
  std::int64_t channels;
};

/// Of kWinogradForms. Empty if summing directly is as fast, or is all that the spec allows.
std::optional<std::size_t> choose_winograd_form(const Layer& layer);

}  // namespace tercet::neon::product
