#include "tercet/layers.hpp"

namespace tercet {

Tensor convolution(const Tensor& x, const Tensor& weights, const Tensor& bias,
                   const Convolution& options) {
  return bias.defined() ? compute(options, {x, weights, bias}) : compute(options, {x, weights});
}

}  // namespace tercet
