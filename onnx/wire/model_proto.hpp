// The parts of onnx.proto that the importer uses. Text and tensors are views into the file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tercet/graph.hpp"

namespace tercet::onnx {

/// How deep subgraphs and calls of functions may lie within each other.
inline constexpr int kMaxNesting = 64;

struct GraphProto;

struct AttributeProto {
  enum class Type {
    Undefined = 0,
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Floats = 6,
    Ints = 7,
    Strings = 8,
    SparseTensor = 11,
    TypeProto = 13,
  };

  std::string_view name;
  std::string_view reference;   ///< In a function: the caller's attribute that this stands for.
  Type type = Type::Undefined;  ///< Only if the file gives neither a type nor a value.
  float real = 0;
  std::int64_t integer = 0;
  std::string_view text;
  std::string_view tensor;  ///< A TensorProto or a SparseTensorProto.
  std::shared_ptr<const GraphProto> graph;
  std::vector<float> reals;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> texts;

  std::size_t list_size() const { return reals.size() + integers.size() + texts.size(); }
};

struct NodeProto {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;  ///< Empty for the default one.
  std::string_view overload;
  std::vector<std::string_view> inputs;  ///< An empty name leaves one out.
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
};

struct ValueInfoProto {
  enum class Kind { Undeclared, Tensor, Map, SparseTensor, Nested };

  std::string_view name;
  Kind kind = Kind::Undeclared;  ///< Within any optional, and any sequence in that.
  bool is_sequence = false;
  bool is_optional = false;
  std::int64_t element_type = 0;
  std::optional<std::vector<std::int64_t>> shape;  ///< An unknown extent is negative.
  std::vector<std::string_view> axis_names;
};

struct InitializerProto {
  std::string_view name;
  std::string_view message;  ///< A TensorProto or a SparseTensorProto.
  bool is_sparse = false;
};

struct GraphProto {
  std::string_view name;
  std::string_view description;
  std::vector<NodeProto> nodes;
  std::vector<InitializerProto> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
};

struct FunctionProto {
  std::string_view name;
  std::string_view domain;  ///< Empty for the default one.
  std::string_view overload;
  GraphProto body;
  std::vector<AttributeProto> defaults;
  std::int64_t opset = 0;  ///< As for a model.
};

struct ModelProto {
  GraphProto graph;
  std::vector<FunctionProto> functions;
  std::int64_t opset = 0;  ///< Of the default domain; 0 if the model imports only others.
  ModelMetadata metadata;
};

/// Throws Unsupported if `depth` is above kMaxNesting.
void check_nesting(int depth);

ModelProto parse_model(std::string_view bytes);

}  // namespace tercet::onnx
