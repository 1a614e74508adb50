// Putting a case's tensors on a device, in their spacings and between guard regions.
#pragma once

#include <string>
#include <vector>

#include "conformance/case.hpp"
#include "tercet/device.hpp"

namespace tercet::conformance {

struct Outcome {
  Array values;
  std::string stray_write{};  ///< Empty, unless memory outside the output has changed.
};

/// A view, made on the device, of a buffer whose other bytes are known.
class GuardedTensor {
 public:
  /// An input. What surrounds its values reads as NaN, or as text that is no number.
  static GuardedTensor holding(const Array& values, Spacing spacing, const Device& device);
  /// An output. It starts out as bytes that no bool has, and that are unlikely to be a result.
  static GuardedTensor blank(const TensorInfo& info, Spacing spacing, const Device& device);

  const Tensor& view() const { return view_; }

  /// Downloads the whole buffer.
  Outcome read() const;
  bool is_unchanged() const { return Array(buffer_) == initial_; }

 private:
  GuardedTensor(const TensorInfo& info, Spacing spacing, const Device& device, const Array* values);

  Array initial_;
  Placement placement_;
  Tensor buffer_;
  Tensor view_;
};

/// A case that is ready to run.
class StagedCase {
 public:
  /// `inputs` are the case's, and `result` is what the reference gives for them.
  StagedCase(const Case& staged, const std::vector<Array>& inputs, const TensorInfo& result,
             const Device& device);

  std::vector<Tensor> inputs() const;
  const Tensor& output() const { return output_.view(); }

  /// Calls the operator, then read().
  Outcome run() const;
  /// The output as it is now. A changed input counts as a stray write.
  Outcome read() const;

 private:
  Case case_;
  bool is_in_place_;
  std::vector<GuardedTensor> inputs_;
  GuardedTensor output_;
};

}  // namespace tercet::conformance
