// Judging a result element by element, under the library's numerical rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/reference/reference.hpp"
#include "tercet/device.hpp"

namespace tercet::conformance {

struct Verdict {
  std::string failure{};  ///< Empty if the result passed; else its first few wrong elements.
  double worst_ulps = 0;  ///< From the reference, under Rule::Ulps. Always finite.

  bool ok() const { return failure.empty(); }
};

/// Knows the right result of one operator on one set of inputs.
class Judge {
 public:
  Judge(const Operator& op, std::vector<Array> inputs, FastMath fast_math = {});

  const Expected& expected() const { return expected_; }

  /// Compares what `device` computed with the scalar reference.
  Verdict against_reference(const Array& got, const DeviceInfo& device) const;

  /// Compares a GPU's result with that of this machine's CPU, as `tercet conform` does on a device
  /// that we have never seen. The two may differ by both their error bounds together.
  Verdict against_cpu(const Array& got, const Array& cpu, const DeviceInfo& device) const;

  /// Compares it with what the NEON kernels computed. This asks more than the reference does, so it
  /// can fail where both sides pass that. An exact operator must give NEON's bits, even on a device
  /// that may flush subnormals, and any other must be within the GPU's bound of NEON's own result.
  /// A CPU must give NEON's bits, but for sums and inexact float64 and complex results. Any NaN
  /// stands for any other, unless the operator only moves bits.
  Verdict against_neon(const Array& got, const Array& neon, const DeviceInfo& device) const;

 private:
  enum class Leeway { OneBound, BothBounds };

  Verdict against_peer(const Array& got, const Array& peer, const DeviceInfo& device,
                       Leeway leeway) const;
  bool is_excused_by_flushing(const Array& got, std::int64_t index, const DeviceInfo& device) const;
  template <class Accepts>
  Verdict judge_each(const Array& got, const Array& wanted, const Accepts& accepts) const;
  std::string describe_miss(const Array& got, const Array& wanted, std::int64_t index) const;

  Operator op_;
  std::vector<Array> inputs_;
  Expected expected_;
  /// The result if subnormal inputs read as zero. Worked out when first needed.
  mutable std::optional<Expected> flushed_;
};

}  // namespace tercet::conformance
