#include "onnx/value_proto.hpp"

#include <protozero/pbf_writer.hpp>

#include "core/tensor/container.hpp"
#include "onnx/wire/fields.hpp"

namespace tercet::onnx {
namespace {

// The two messages number these alike.
enum ContainerField : std::uint32_t {
  kValueName = 1,
  kHeldKind = 2,
  kHeldTensor = 3,
  kHeldSequence = 5
};
enum HeldKind : std::int32_t { kHoldsTensors = 1, kHoldsSequences = 3 };

struct ContainerProto {
  std::string_view name;
  std::vector<std::string_view> held;
};

ContainerProto parse_container(std::string_view bytes, ContainerField wanted) {
  ContainerProto proto;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == kValueName) {
      proto.name = field.bytes();
    } else if (field.number() == wanted) {
      proto.held.push_back(field.bytes());
    } else if (field.number() != kHeldKind) {
      fail(ErrorCode::InvalidFile, "it has field {}, where {} were expected", field.number(),
           wanted == kHeldTensor ? "tensors" : "sequences");
    }
  });
  return proto;
}

NamedTensor decode_sequence(std::string_view bytes, DataType type) {
  const auto [name, held] = parse_container(bytes, kHeldTensor);
  std::vector<Tensor> items;
  items.reserve(held.size());
  for (const std::string_view item : held) items.push_back(decode_tensor(item).tensor);
  return {std::string(name),
          Tensor::sequence(std::move(items), held.empty() ? type : DataType::Undefined)};
}

}  // namespace

NamedTensor decode_value(std::string_view bytes, const ValueInfo& declared) {
  const auto decode = [&](std::string_view message) {
    return declared.is_sequence ? decode_sequence(message, declared.type) : decode_tensor(message);
  };
  if (!declared.is_optional) return decode(bytes);
  const auto [name, held] =
      parse_container(bytes, declared.is_sequence ? kHeldSequence : kHeldTensor);
  return {std::string(name), held.empty() ? Tensor::none() : decode(held.back()).tensor};
}

std::string encode_value(const Tensor& value, bool is_optional) {
  if (!is_optional && !is_container(value)) return encode_tensor(value);
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  if (is_optional && value.is_sequence()) {
    writer.add_int32(kHeldKind, kHoldsSequences);
    writer.add_message(kHeldSequence, encode_value(value, false));
  } else {
    writer.add_int32(kHeldKind, value.is_none() ? 0 : kHoldsTensors);
    for (const Tensor& tensor : tensors_in(value))
      writer.add_message(kHeldTensor, encode_tensor(tensor));
  }
  if (bytes.size() > INT32_MAX)
    fail(ErrorCode::Unsupported, "it is above protobuf's limit of 2 GiB");
  return bytes;
}

}  // namespace tercet::onnx
