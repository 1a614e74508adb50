#include "core/fail.hpp"
#include "neon/families.hpp"

namespace tercet::neon {

Routine prepare(const GatherPrimitive&, const KernelSpec&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::neon
