// A FusedMap as a part of another family's shader.
//
// The family goes on cutting its own work, and tells the map's elements apart by their row-major
// numbers. So the map's shape need not match the family's, but each input is bound whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/primitive.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders {

/// Whether `view` would fit one binding at any offset.
bool binds_whole(const View& view, const GpuLimits& limits);
/// Throws ErrorCode::Unsupported unless it would.
void check_binds_whole(std::string_view what, const View& view, const GpuLimits& limits);

/// Says that each packet is whole, and starts at a multiple of four.
struct AlignedRows {
  std::int64_t length =
      0;  ///< Unless it is 0, the shader knows each packet's column in rows so long.
};

/// What it refuses, by throwing ErrorCode::Unsupported, never depends on the offsets of the views.
class FusedCode {
 public:
  static std::optional<FusedCode> for_load(const KernelSpec& spec, const GpuLimits& limits);
  static std::optional<FusedCode> for_store(const KernelSpec& spec, const GpuLimits& limits);

  DataType result_type() const { return expression_.result_type(); }
  std::string name() const { return expression_.name(); }

  /// Throws unless one invocation can evaluate so many elements in `budget` loop iterations.
  void check_iterations(std::int64_t elements, std::int64_t budget) const;

  /// Appends the inputs' buffers and fusion/mapped.shader, for packets of up to `most_lanes`.
  void add_to(Shader& shader, int most_lanes,
              std::optional<AlignedRows> aligned = std::nullopt) const;
  /// Appends the inputs, their parameters, and the cost of evaluating so many elements.
  void add_to(ShaderLaunch& launch, std::int64_t elements) const;

 private:
  FusedCode(const FusedMap& map, Slot first_slot, std::optional<DataType> product_type,
            const GpuLimits& limits);

  void add_parameters(Parameters& parameters) const;

  Expression expression_;
  int rank_;
  std::vector<Operand> inputs_;  // Those that are read from buffers.
  std::string arguments_;        // The body of FOR_EACH_ARGUMENT.
};

}  // namespace tercet::shaders
