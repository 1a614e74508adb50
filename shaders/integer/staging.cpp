#include "shaders/integer/staging.hpp"

#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "core/operators/definition.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders::integer {
namespace {

constexpr auto kQuad = static_cast<std::int64_t>(kQuadBytes);

bool is_repeated(const View& view, int axis, int depth_axis) {
  return axis != depth_axis && view.strides[axis] == 0;
}

// The copy that stages `view`: what repeats is copied once, and the depth comes last.
KernelSpec staging_copy(View view, int depth_axis) {
  View staged = staged_view(view, depth_axis);
  Dims order;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (is_repeated(view, axis, depth_axis)) view.shape[axis] = staged.shape[axis] = 1;
    if (axis != depth_axis) order.push_back(axis);
  }
  order.push_back(depth_axis);
  const View from = permuted(view, order);
  return lower_operator(Copy{}, {&from, 1}, permuted(staged, order))[0].spec;
}

void copy_on_host(const KernelSpec& copy, int axis, const std::byte* from, std::byte* to) {
  for (std::int64_t i = 0; i < copy.output.shape[axis]; ++i) {
    const std::byte* source = from + i * copy.inputs[0].strides[axis];
    std::byte* target = to + i * copy.output.strides[axis];
    if (axis + 1 == copy.output.rank()) {
      *target = *source;
    } else {
      copy_on_host(copy, axis + 1, source, target);
    }
  }
}

void rebind(Pass& pass, Slot from, Slot to, std::uint64_t offset = 0) {
  for (Piece& piece : pass.pieces) {
    for (BoundRange& binding : piece.bindings) {
      if (binding.slot == from) binding = {to, binding.offset + offset, binding.bytes};
    }
  }
}

}  // namespace

bool has_quads(const View& view, int depth_axis) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (axis != depth_axis && view.shape[axis] > 1 && view.strides[axis] % kQuad != 0) return false;
  }
  return view.strides[depth_axis] == 1 && view.offset % kQuad == 0;
}

View staged_view(const View& view, int depth_axis) {
  View staged{view.type, view.shape, Dims::filled(view.rank(), 0)};
  staged.strides[depth_axis] = 1;
  std::int64_t stride = divide_up(view.shape[depth_axis], kQuad) * kQuad;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (axis == depth_axis || is_repeated(view, axis, depth_axis)) continue;
    staged.strides[axis] = std::exchange(stride, stride * view.shape[axis]);
  }
  return staged;
}

std::size_t staged_bytes(const View& view, int depth_axis) {
  return divide_up(footprint(staged_view(view, depth_axis)).end, kQuad) * kQuad;
}

void stage(Plan& plan, const KernelSpec& spec, int input, int depth_axis, const GpuLimits& limits) {
  const KernelSpec copy = staging_copy(spec.inputs[input], depth_axis);
  const std::size_t bytes = staged_bytes(spec.inputs[input], depth_axis);
  if (spec.is_constant(input)) {
    const auto pack = [copy, bytes, constant = spec.constants[input]] {
      BufferPtr packed = allocate_host(bytes);
      std::memset(packed->host_data(), 0, bytes);
      copy_on_host(copy, 0, constant->host_data() + copy.inputs[0].offset, packed->host_data());
      return packed;
    };
    plan.packings.push_back({input, fmt::format("quads along axis {}", depth_axis), pack});
    return;
  }

  const std::uint64_t alignment = std::max<std::uint64_t>(limits.binding_alignment, kQuadBytes);
  const std::uint64_t offset = (plan.workspace_bytes + alignment - 1) / alignment * alignment;
  plan.workspace_bytes = offset + bytes;
  rebind(plan.passes.back(), input, kWorkspaceSlot, offset);
  for (Pass& pass : prepare(std::get<MapPrimitive>(copy.primitive), copy, limits).passes) {
    rebind(pass, 0, input);
    rebind(pass, kOutputSlot, kWorkspaceSlot, offset);
    plan.passes.insert(plan.passes.end() - 1, std::move(pass));
  }
}

}  // namespace tercet::shaders::integer
