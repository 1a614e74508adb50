#include "onnx/wire/model_proto.hpp"

#include <algorithm>

#include "onnx/wire/fields.hpp"

// The numbers below are the field numbers of onnx.proto.
namespace tercet::onnx {
namespace {

GraphProto parse_graph(std::string_view bytes, int depth);

std::string_view parse_domain(Field& field) {
  const std::string_view domain = field.bytes();
  return domain == "ai.onnx" ? std::string_view() : domain;
}

// Returns the type of the value that `field` holds.
AttributeProto::Type parse_value(Field& field, int depth, AttributeProto& attribute) {
  using Type = AttributeProto::Type;
  switch (field.number()) {
    case 2: attribute.real = field.real(); return Type::Float;
    case 3: attribute.integer = field.integer(); return Type::Int;
    case 4: attribute.text = field.bytes(); return Type::String;
    case 5: attribute.tensor = field.bytes(); return Type::Tensor;
    case 6:
      attribute.graph = std::make_shared<const GraphProto>(parse_graph(field.bytes(), depth + 1));
      return Type::Graph;
    case 7: field.append_to(attribute.reals); return Type::Floats;
    case 8: field.append_to(attribute.integers); return Type::Ints;
    case 9: attribute.texts.push_back(field.bytes()); return Type::Strings;
    case 22: attribute.tensor = field.bytes(); return Type::SparseTensor;
    default: return Type::Undefined;
  }
}

AttributeProto parse_attribute(std::string_view bytes, int depth) {
  using Type = AttributeProto::Type;
  AttributeProto attribute;
  Type held = Type::Undefined;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 20: attribute.type = static_cast<Type>(field.integer()); break;
      case 21: attribute.reference = field.bytes(); break;
      default: held = std::max(held, parse_value(field, depth, attribute));
    }
  });
  if (attribute.type == Type::Undefined) attribute.type = held;  // Old files state no type.
  return attribute;
}

NodeProto parse_node(std::string_view bytes, int depth) {
  NodeProto node;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op_type = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes(), depth)); break;
      case 7: node.domain = parse_domain(field); break;
      case 8: node.overload = field.bytes(); break;
    }
  });
  return node;
}

void parse_shape(std::string_view bytes, ValueInfoProto& info) {
  std::vector<std::int64_t>& shape = info.shape.emplace();
  info.axis_names.clear();
  for_each_field(bytes, [&](Field& dimension) {
    if (dimension.number() != 1) return;
    shape.push_back(-1);
    info.axis_names.emplace_back();
    for_each_field(dimension.bytes(), [&](Field& field) {
      if (field.number() == 1) shape.back() = field.integer();
      if (field.number() == 2) info.axis_names.back() = field.bytes();
    });
  });
}

std::string_view bytes_of_field(std::string_view message, std::uint32_t number) {
  std::string_view bytes;
  for_each_field(message, [&](Field& field) {
    if (field.number() == number) bytes = field.bytes();
  });
  return bytes;
}

void parse_type(std::string_view bytes, ValueInfoProto& info) {
  using Kind = ValueInfoProto::Kind;
  const auto parse_held = [&](Field& container, bool is_allowed, bool& is_within) {
    info.kind = is_allowed ? Kind::Undeclared : Kind::Nested;
    is_within = true;
    if (is_allowed) parse_type(bytes_of_field(container.bytes(), 1), info);
  };
  for_each_field(bytes, [&](Field& kind) {
    switch (kind.number()) {
      case 1:
        info.kind = Kind::Tensor;
        for_each_field(kind.bytes(), [&](Field& field) {
          if (field.number() == 1) info.element_type = field.integer();
          if (field.number() == 2) parse_shape(field.bytes(), info);
        });
        break;
      case 4: parse_held(kind, !info.is_sequence, info.is_sequence); break;
      case 5: info.kind = Kind::Map; break;
      case 8: info.kind = Kind::SparseTensor; break;
      case 9: parse_held(kind, !info.is_sequence && !info.is_optional, info.is_optional); break;
    }
  });
}

ValueInfoProto parse_value_info(std::string_view bytes) {
  ValueInfoProto info;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 1) info.name = field.bytes();
    if (field.number() == 2) parse_type(field.bytes(), info);
  });
  return info;
}

InitializerProto parse_initializer(std::string_view bytes, bool is_sparse) {
  // A sparse tensor has the name of its values.
  return {bytes_of_field(is_sparse ? bytes_of_field(bytes, 1) : bytes, 8), bytes, is_sparse};
}

GraphProto parse_graph(std::string_view bytes, int depth) {
  check_nesting(depth);
  GraphProto graph;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(parse_node(field.bytes(), depth)); break;
      case 2: graph.name = field.bytes(); break;
      case 10: graph.description = field.bytes(); break;
      case 5: graph.initializers.push_back(parse_initializer(field.bytes(), false)); break;
      case 11: graph.inputs.push_back(parse_value_info(field.bytes())); break;
      case 12: graph.outputs.push_back(parse_value_info(field.bytes())); break;
      case 15: graph.initializers.push_back(parse_initializer(field.bytes(), true)); break;
    }
  });
  return graph;
}

void parse_metadata(Field& field, ModelMetadata& metadata) {
  switch (field.number()) {
    case 2: metadata.producer_name = field.bytes(); break;
    case 3: metadata.producer_version = field.bytes(); break;
    case 4: metadata.domain = field.bytes(); break;
    case 5: metadata.version = field.integer(); break;
    case 6: metadata.description = field.bytes(); break;
    case 14: {
      const std::string_view entry = field.bytes();
      metadata.properties[std::string(bytes_of_field(entry, 1))] = bytes_of_field(entry, 2);
    }
  }
}

// Where the default domain is imported twice, the higher version holds.
void parse_opset_import(std::string_view bytes, std::int64_t& default_opset) {
  std::string_view domain;
  std::int64_t version = 0;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 1) domain = parse_domain(field);
    if (field.number() == 2) version = field.integer();
  });
  if (domain.empty()) default_opset = std::max(default_opset, version);
}

FunctionProto parse_function(std::string_view bytes) {
  FunctionProto function;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: function.name = field.bytes(); break;
      case 4: function.body.inputs.emplace_back().name = field.bytes(); break;
      case 5: function.body.outputs.emplace_back().name = field.bytes(); break;
      case 7: function.body.nodes.push_back(parse_node(field.bytes(), 0)); break;
      case 9: parse_opset_import(field.bytes(), function.opset); break;
      case 10: function.domain = parse_domain(field); break;
      case 11: function.defaults.push_back(parse_attribute(field.bytes(), 0)); break;
      case 13: function.overload = field.bytes(); break;
    }
  });
  return function;
}

}  // namespace

void check_nesting(int depth) {
  if (depth <= kMaxNesting) return;
  fail(ErrorCode::Unsupported, "subgraphs and functions are nested deeper than the limit, {}",
       kMaxNesting);
}

ModelProto parse_model(std::string_view bytes) {
  ModelProto model;
  bool has_graph = false;
  bool has_imports = false;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 7) {
      model.graph = parse_graph(field.bytes(), 0);
      has_graph = true;
    } else if (field.number() == 8) {
      parse_opset_import(field.bytes(), model.opset);
      has_imports = true;
    } else if (field.number() == 25) {
      model.functions.push_back(parse_function(field.bytes()));
    } else {
      parse_metadata(field, model.metadata);
    }
  });
  model.metadata.graph_name = model.graph.name;
  model.metadata.graph_description = model.graph.description;
  if (!has_graph || !has_imports) {
    fail(ErrorCode::InvalidFile, "the file has no {}: it is truncated, or is not an ONNX model",
         has_graph ? "opset_import" : "graph");
  }
  return model;
}

}  // namespace tercet::onnx
