#include "core/fail.hpp"
#include "shaders/families.hpp"

namespace tercet::shaders {

Plan prepare(const BlockedConvolutionPrimitive&, const KernelSpec&, const GpuLimits&) {
  fail(ErrorCode::Unsupported, "PENDING");
}

}  // namespace tercet::shaders
