// The GPU kernel families. Each turns a primitive into passes, with make_pass(), and compiles
// nothing. Each throws ErrorCode::Unsupported for what the device cannot do. None computes on
// float64 or complex numbers, so a spec must first pass check_computed_types().
#pragma once

#include <cstddef>
#include <vector>

#include "core/backend.hpp"
#include "shaders/launch/pass.hpp"
#include "shaders/tuning/kernel_shape.hpp"

namespace tercet::shaders {

/// Becomes a Routine with one kernel for each pass, named as its shader is.
struct PassPlan {
  std::vector<Pass> passes;
  std::size_t workspace_bytes = 0;
  std::vector<Packing> packings{};
  std::vector<std::uint32_t> table{};  ///< Uploaded once, and bound as kTableSlot.
  TileShape tile{4, 4};                ///< That it took, for a tuning file.
  bool cuts_sums = false;              ///< Whether a product's sums take several dispatches.
};

// These can be tuned.
PassPlan prepare(const MapPrimitive& map, const KernelSpec& spec, const GpuLimits& limits,
                 const KernelShape& shape = {});
/// For a matmul or a convolution of any kind.
PassPlan prepare_product(const KernelSpec& spec, const GpuLimits& limits,
                         const KernelShape& shape = {});

PassPlan prepare(const ReducePrimitive& reduce, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const NormalizePrimitive& normalize, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const ScanPrimitive& scan, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const TopKPrimitive& top_k, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const GatherPrimitive& gather, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const ScatterPrimitive& scatter, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const PoolPrimitive& pool, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const ResizePrimitive& resize, const KernelSpec& spec, const GpuLimits& limits);
PassPlan prepare(const SuppressPrimitive& suppress, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const RecurrencePrimitive& recurrence, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const AttentionPrimitive& attention, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const BlockQuantizedMatMulPrimitive& matmul, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const SegmentReducePrimitive& reduce, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const SegmentMatMulPrimitive& matmul, const KernelSpec& spec,
                 const GpuLimits& limits);
PassPlan prepare(const SegmentIdsPrimitive& ids, const KernelSpec& spec, const GpuLimits& limits);

template <class Family, class... Each>
inline constexpr bool kIsOneOf = (std::is_same_v<Family, Each> || ...);

template <class Family>
concept ProductFamily =
    kIsOneOf<Family, MatMulPrimitive, ConvolutionPrimitive, BlockedConvolutionPrimitive,
             IntegerMatMulPrimitive, IntegerConvolutionPrimitive>;

inline bool is_tunable(const Primitive& primitive) {
  return is_product(primitive) || std::holds_alternative<MapPrimitive>(primitive);
}

}  // namespace tercet::shaders
