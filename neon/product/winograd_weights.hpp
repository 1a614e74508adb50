// Taking a convolution's filters to the points of a Winograd form.
#pragma once

#include "neon/product/layer.hpp"
#include "neon/product/right_factor.hpp"

namespace tercet::neon::product {

/// A batch for each point, of [input channels, output channels].
class WinogradWeights {
 public:
  WinogradWeights(const WinogradForm& form, const Scheme& scheme);

  const PanelLayout& layout() const { return layout_; }
  Packing packing(const Layer& layer) const;

  /// Whether the packed weights can be used. They cannot if a filter is huge or not finite.
  static bool are_usable(const Buffer& packed) { return *packed.host_data() != std::byte{0}; }

 private:
  WinogradForm form_;
  Scheme scheme_;
  PanelLayout layout_;
};

}  // namespace tercet::neon::product
