// ONNX's TensorProto: the weights in a model, and the whole of a ".pb" file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/types.hpp"
#include "tercet/session.hpp"
#include "tercet/tensor.hpp"

namespace tercet::onnx {

/// Where a tensor's bytes are, as the file spells it. The numbers may be empty.
struct ExternalData {
  std::string_view location;
  std::string_view offset;
  std::string_view length;
};

struct TensorProto {
  std::string_view name;
  std::vector<std::int64_t> dims;
  std::int64_t type = 0;
  std::optional<std::string_view> raw;
  std::vector<float> floats;  ///< Also the parts of complex numbers, in pairs.
  std::vector<double> doubles;
  std::vector<std::string_view> strings;
  std::vector<std::int64_t> integers;  ///< Also bools, and the bits of smaller floats.
  bool is_external = false;
  ExternalData external;

  /// Whether a byte holds several of its elements, the first in the lowest bits.
  bool is_packed() const;
  /// Of such a tensor: those bytes, as a vector of uint8.
  TensorProto as_bytes() const;
  /// Throws if the type or the shape is beyond Tercet.
  TensorInfo info() const;
  Tensor copy_of_values() const;
};

TensorProto parse_tensor(std::string_view bytes);

/// From the values of TensorProto::as_bytes().
Tensor unpacked_elements(const Tensor& packed, const TensorInfo& info);

NamedTensor decode_tensor(std::string_view bytes);

/// A message with a type, a shape and, unless there are none, raw values.
std::string encode_raw_tensor(std::int64_t type, std::span<const std::int64_t> shape,
                              std::span<const std::byte> values = {});

/// `tensor` is contiguous and on the CPU.
std::string encode_tensor(const Tensor& tensor);

}  // namespace tercet::onnx
