#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const Normalize&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const Normalize&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::operators
