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

inline constexpr std::int64_t kUint4Type = 21;
inline constexpr std::int64_t kInt4Type = 22;

struct TensorProto {
  std::string_view name;
  std::vector<std::int64_t> dims;
  std::int64_t type = 0;
  std::optional<std::string_view> raw;
  std::vector<float> floats;  ///< Also the parts of complex numbers, in pairs.
  std::vector<double> doubles;
  std::vector<std::string_view> strings;
  std::vector<std::int64_t> integers;  ///< Also bools, and the bits of 16-bit floats.
  bool is_external = false;
  ExternalData external;

  bool has_four_bit_integers() const { return type == kUint4Type || type == kInt4Type; }
  /// Of such a tensor: the uint8 vector that has two of its elements in each.
  TensorProto as_bytes() const;
  /// Throws if the type or the shape is beyond Tercet.
  TensorInfo info() const;
  Tensor copy_of_values() const;
};

TensorProto parse_tensor(std::string_view bytes);

NamedTensor decode_tensor(std::string_view bytes);

/// `tensor` is contiguous and on the CPU.
std::string encode_tensor(const Tensor& tensor);

}  // namespace tercet::onnx
