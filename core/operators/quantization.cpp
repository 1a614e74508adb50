#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const Quantize&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const Quantize&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }
TensorInfo infer(const Dequantize&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const Dequantize&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::operators
