// The parts of onnx.proto that the importer uses. Text and tensors are views into the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tercet::onnx {

struct AttributeProto {
  enum class Type {
    Undefined = 0,
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Floats = 6,
    Ints = 7,
    Strings = 8
  };

  std::string_view name;
  Type type = Type::Undefined;
  float real = 0;
  std::int64_t integer = 0;
  std::string_view text;
  std::string_view tensor;  ///< A TensorProto.
  std::vector<float> reals;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> texts;
};

struct NodeProto {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::vector<std::string_view> inputs;  ///< An empty name leaves one out.
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
};

struct ValueInfoProto {
  std::string_view name;
  bool is_tensor = false;
  std::int64_t element_type = 0;
  std::optional<std::vector<std::int64_t>> shape;  ///< An unknown extent is negative.
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<std::string_view> initializers;  ///< TensorProtos.
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  bool has_sparse_initializers = false;
};

struct ModelProto {
  GraphProto graph;
  std::int64_t opset = 0;  ///< Of the default domain; 0 if the model imports only others.
};

bool is_default_domain(std::string_view domain);

ModelProto parse_model(std::string_view bytes);

}  // namespace tercet::onnx
