#include "conformance/reference/families.hpp"
#include "core/fail.hpp"

namespace tercet::conformance {

Expected evaluate(const IntegerMatMul&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }
Expected evaluate(const IntegerConvolution&, const Inputs&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::conformance
