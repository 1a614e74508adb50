#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const BlockedConvolution&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const BlockedConvolution&, Views, const View&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::operators
