#include "core/fail.hpp"
#include "neon/families.hpp"

namespace tercet::neon {

Routine prepare(const IntegerMatMulPrimitive&, const KernelSpec&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::neon
