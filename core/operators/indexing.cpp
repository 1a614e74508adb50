#include "core/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

TensorInfo infer(const Gather&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const Gather&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }
TensorInfo infer(const GatherElements&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const GatherElements&, Views, const View&) {
  fail(ErrorCode::Unsupported, "PENDING");
}
TensorInfo infer(const GatherNd&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const GatherNd&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }
TensorInfo infer(const ScatterElements&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const ScatterElements&, Views, const View&) {
  fail(ErrorCode::Unsupported, "PENDING");
}
TensorInfo infer(const ScatterNd&, Infos) { fail(ErrorCode::Unsupported, "PENDING"); }
Launches lower(const ScatterNd&, Views, const View&) { fail(ErrorCode::Unsupported, "PENDING"); }

}  // namespace tercet::operators
