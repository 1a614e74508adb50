#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const IntegerMatMul&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const IntegerMatMul&, Views, const View&) {
  fail(ErrorCode::Unsupported, "PENDING");
}
TensorInfo infer(const IntegerConvolution&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const IntegerConvolution&, Views, const View&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::operators
