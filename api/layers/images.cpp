#include "tercet/layers.hpp"

namespace tercet {

Tensor pool(const Tensor& x, const Pool& options) { return compute(options, {x}); }

Tensor resize(const Tensor& x, const Resize& options) { return compute(options, {x}); }

}  // namespace tercet
