#include "core/fail.hpp"
#include "neon/families.hpp"

namespace tercet::neon {

Routine prepare(const IntegerConvolutionPrimitive&, const KernelSpec&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::neon
