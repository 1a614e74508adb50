#include "conformance/reference/families.hpp"
#include "core/fail.hpp"

namespace tercet::conformance {

Expected evaluate(const Quantize&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }
Expected evaluate(const Dequantize&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::conformance
