#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const Pool&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const Pool&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::operators
