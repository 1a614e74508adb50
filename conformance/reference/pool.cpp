#include "conformance/reference/families.hpp"
#include "core/fail.hpp"

namespace tercet::conformance {

Expected evaluate(const Pool&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::conformance
