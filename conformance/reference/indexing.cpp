#include "conformance/reference/families.hpp"
#include "core/fail.hpp"

namespace tercet::conformance {

Expected evaluate(const Gather&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }
Expected evaluate(const GatherElements&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }
Expected evaluate(const GatherNd&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }
Expected evaluate(const ScatterElements&, const Inputs&) {
  fail(ErrorCode::Unsupported, "PENDING");
}
Expected evaluate(const ScatterNd&, const Inputs&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::conformance
