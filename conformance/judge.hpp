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
  Judge(const Operator& op, std::vector<Array> inputs);

  const Expected& expected() const { return expected_; }

  /// Compares what `device` computed with the scalar reference.
  Verdict against_reference(const Array& got, const DeviceInfo& device) const;

  /// Compares it with what the NEON path computed. A CPU must give the same bits, NaN payloads,
  /// sums and inexact float64 and complex results aside. Elsewhere the two may differ by both their
  /// error bounds together.
  Verdict against_neon(const Array& got, const Array& neon, const DeviceInfo& device) const;

 private:
  bool is_excused_by_flushing(const Array& got, std::int64_t index, const DeviceInfo& device) const;
  template <class Accepts>
  Verdict judge_each(const Array& got, const Array& wanted, const DeviceInfo& device,
                     const Accepts& accepts) const;
  std::string describe_miss(const Array& got, const Array& wanted, std::int64_t index) const;

  Operator op_;
  std::vector<Array> inputs_;
  Expected expected_;
  /// The result if subnormal inputs read as zero. Worked out when first needed.
  mutable std::optional<Expected> flushed_;
};

}  // namespace tercet::conformance
