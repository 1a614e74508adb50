#include "onnx/tensor_proto.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <protozero/pbf_writer.hpp>

#include "core/tensor/narrow_types.hpp"
#include "core/tensor/view.hpp"
#include "onnx/wire/fields.hpp"

namespace tercet::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");

enum TensorField : std::uint32_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

void parse_external_entry(std::string_view bytes, ExternalData& data) {
  std::string_view key;
  std::string_view value;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 1) key = field.bytes();
    if (field.number() == 2) value = field.bytes();
  });
  if (key == "location") data.location = value;
  if (key == "offset") data.offset = value;
  if (key == "length") data.length = value;
}

void expect_count(std::size_t count, std::size_t expected, std::string_view unit,
                  const TensorInfo& info) {
  if (count == expected) return;
  fail(ErrorCode::InvalidFile, "it has {} {} of data, but {} takes {}", count, unit, info,
       expected);
}

template <class Real>
Tensor from_reals(const std::vector<Real>& reals, const TensorInfo& info) {
  expect_count(reals.size(), byte_size(info) / sizeof(Real), "values", info);
  return Tensor::from_bytes(std::as_bytes(std::span(reals)), info);
}

Tensor from_integers(const std::vector<std::int64_t>& integers, const TensorInfo& info) {
  expect_count(integers.size(), info.shape.product(), "values", info);
  Tensor tensor = Tensor::empty(info);
  const std::size_t width = size_of(info.type);
  std::byte* next = tensor.bytes().data();
  for (std::int64_t value : integers) {
    if (info.type == DataType::Bool) value = value != 0 ? 1 : 0;
    std::memcpy(next, &value, width);
    next += width;
  }
  return tensor;
}

Tensor from_strings(const std::vector<std::string_view>& strings, const TensorInfo& info) {
  expect_count(strings.size(), info.shape.product(), "values", info);
  Tensor tensor = Tensor::empty(info);
  std::copy(strings.begin(), strings.end(), tensor.data<std::string>().begin());
  return tensor;
}

std::int64_t elements_per_byte(DataType type) {
  return kNarrowTypes.contains(type) ? 8 / bits_in(type) : 1;
}

std::int64_t packed_size(const TensorInfo& info) {
  return (info.shape.product() + elements_per_byte(info.type) - 1) / elements_per_byte(info.type);
}

std::byte mask_of(DataType type) { return static_cast<std::byte>((1 << bits_in(type)) - 1); }

std::vector<std::byte> packed_elements(const Tensor& tensor) {
  const std::int64_t each = elements_per_byte(tensor.type());
  const std::byte mask = mask_of(tensor.type());
  const std::span<const std::byte> elements = tensor.bytes();
  std::vector<std::byte> bytes(packed_size(tensor.info()));
  for (std::size_t i = 0; i < elements.size(); ++i)
    bytes[i / each] |= (elements[i] & mask) << (i % each * 8 / each);
  return bytes;
}

}  // namespace

Tensor unpacked_elements(const Tensor& packed, const TensorInfo& info) {
  const std::int64_t each = elements_per_byte(info.type);
  const std::byte mask = mask_of(info.type);
  Tensor tensor = Tensor::empty(info);
  const std::span<const std::byte> bytes = packed.bytes();
  const std::span<std::byte> elements = tensor.bytes();
  for (std::size_t i = 0; i < elements.size(); ++i)
    elements[i] = bytes[i / each] >> (i % each * 8 / each) & mask;
  return tensor;
}

TensorProto parse_tensor(std::string_view bytes) {
  TensorProto proto;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case kDims: field.append_to(proto.dims); break;
      case kDataType: proto.type = field.integer(); break;
      case kFloatData: field.append_to(proto.floats); break;
      case kDoubleData: field.append_to(proto.doubles); break;
      case kStringData: proto.strings.push_back(field.bytes()); break;
      case kInt32Data:
      case kInt64Data:
      case kUint64Data: field.append_to(proto.integers); break;
      case kName: proto.name = field.bytes(); break;
      case kRawData: proto.raw = field.bytes(); break;
      case kExternalData: parse_external_entry(field.bytes(), proto.external); break;
      case kDataLocation: proto.is_external = field.integer() == 1; break;
    }
  });
  return proto;
}

bool TensorProto::is_packed() const { return elements_per_byte(data_type_from(type)) > 1; }

TensorProto TensorProto::as_bytes() const {
  TensorProto bytes = *this;
  bytes.type = static_cast<std::int64_t>(DataType::Uint8);
  bytes.dims = {packed_size(info())};
  return bytes;
}

TensorInfo TensorProto::info() const {
  const TensorInfo info{data_type_from(type), Dims(dims)};
  check_info(info);
  return info;
}

Tensor TensorProto::copy_of_values() const {
  if (is_external) fail(ErrorCode::Unsupported, "only a model's tensors may have external data");
  const TensorInfo whole = info();
  if (whole.type == DataType::String) return from_strings(strings, whole);
  if (is_packed()) return unpacked_elements(as_bytes().copy_of_values(), whole);
  if (raw) {
    expect_count(raw->size(), byte_size(whole), "bytes", whole);
    return Tensor::from_bytes(std::as_bytes(std::span(*raw)), whole);
  }
  switch (real_type_of(whole.type)) {
    case DataType::Float: return from_reals(floats, whole);
    case DataType::Double: return from_reals(doubles, whole);
    default: return from_integers(integers, whole);
  }
}

NamedTensor decode_tensor(std::string_view bytes) {
  const TensorProto proto = parse_tensor(bytes);
  return {std::string(proto.name),
          in_context([&] { return proto.name.empty() ? "tensor" : "tensor " + quote(proto.name); },
                     [&] { return proto.copy_of_values(); })};
}

std::string encode_raw_tensor(std::int64_t type, std::span<const std::int64_t> shape,
                              std::span<const std::byte> values) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const std::int64_t extent : shape) writer.add_int64(kDims, extent);
  writer.add_int64(kDataType, type);
  if (!values.empty())
    writer.add_bytes(kRawData, reinterpret_cast<const char*>(values.data()), values.size());
  return bytes;
}

std::string encode_tensor(const Tensor& tensor) {
  const Dims shape = tensor.shape();
  std::string bytes =
      encode_raw_tensor(static_cast<std::int64_t>(tensor.type()), {shape.begin(), shape.end()});
  protozero::pbf_writer writer(bytes);
  const auto add_data = [&](TensorField field, std::span<const std::byte> data) {
    if (bytes.size() + data.size() > INT32_MAX) {
      fail(ErrorCode::Unsupported, "{} is above protobuf's limit of 2 GiB; use .npy",
           tensor.info());
    }
    writer.add_bytes(field, reinterpret_cast<const char*>(data.data()), data.size());
  };
  if (tensor.type() == DataType::String) {
    for (const std::string& text : tensor.data<std::string>())
      add_data(kStringData, std::as_bytes(std::span(text)));
  } else if (elements_per_byte(tensor.type()) > 1) {
    add_data(kRawData, packed_elements(tensor));
  } else {
    add_data(kRawData, tensor.bytes());
  }
  return bytes;
}

}  // namespace tercet::onnx
