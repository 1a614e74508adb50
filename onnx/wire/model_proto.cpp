#include "onnx/wire/model_proto.hpp"

#include "onnx/wire/fields.hpp"

// The numbers below are the field numbers of onnx.proto.
namespace tercet::onnx {
namespace {

AttributeProto parse_attribute(std::string_view bytes) {
  AttributeProto attribute;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 2: attribute.real = field.real(); break;
      case 3: attribute.integer = field.integer(); break;
      case 4: attribute.text = field.bytes(); break;
      case 5: attribute.tensor = field.bytes(); break;
      case 7: field.append_to(attribute.reals); break;
      case 8: field.append_to(attribute.integers); break;
      case 9: attribute.texts.push_back(field.bytes()); break;
      case 20: attribute.type = static_cast<AttributeProto::Type>(field.integer()); break;
    }
  });
  return attribute;
}

NodeProto parse_node(std::string_view bytes) {
  NodeProto node;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op_type = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes())); break;
      case 7: node.domain = field.bytes(); break;
    }
  });
  return node;
}

std::vector<std::int64_t> parse_shape(std::string_view bytes) {
  std::vector<std::int64_t> shape;
  for_each_field(bytes, [&](Field& dimension) {
    if (dimension.number() != 1) return;
    shape.push_back(-1);
    for_each_field(dimension.bytes(), [&](Field& field) {
      if (field.number() == 1) shape.back() = field.integer();
    });
  });
  return shape;
}

void parse_type(std::string_view bytes, ValueInfoProto& info) {
  for_each_field(bytes, [&](Field& kind) {
    if (kind.number() != 1) return;
    info.is_tensor = true;
    for_each_field(kind.bytes(), [&](Field& field) {
      if (field.number() == 1) info.element_type = field.integer();
      if (field.number() == 2) info.shape = parse_shape(field.bytes());
    });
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

GraphProto parse_graph(std::string_view bytes) {
  GraphProto graph;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(parse_node(field.bytes())); break;
      case 5: graph.initializers.push_back(field.bytes()); break;
      case 11: graph.inputs.push_back(parse_value_info(field.bytes())); break;
      case 12: graph.outputs.push_back(parse_value_info(field.bytes())); break;
      case 15: graph.has_sparse_initializers = true; break;
    }
  });
  return graph;
}

void parse_opset_import(std::string_view bytes, ModelProto& model) {
  std::string_view domain;
  std::int64_t version = 0;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 1) domain = field.bytes();
    if (field.number() == 2) version = field.integer();
  });
  if (is_default_domain(domain)) model.opset = version;
}

}  // namespace

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

ModelProto parse_model(std::string_view bytes) {
  ModelProto model;
  bool has_graph = false;
  bool has_imports = false;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 7) {
      model.graph = parse_graph(field.bytes());
      has_graph = true;
    } else if (field.number() == 8) {
      parse_opset_import(field.bytes(), model);
      has_imports = true;
    }
  });
  if (!has_graph || !has_imports) {
    fail(ErrorCode::InvalidFile, "the file has no {}: it is truncated, or is not an ONNX model",
         has_graph ? "opset_import" : "graph");
  }
  return model;
}

}  // namespace tercet::onnx
