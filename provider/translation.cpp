#include "provider/translation.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "core/base/fail.hpp"
#include "core/tensor/narrow_types.hpp"
#include "onnx/importer.hpp"
#include "tercet/session.hpp"

namespace tercet::provider {
namespace {

using onnx::AttributeProto;
using onnx::GraphProto;
using onnx::ValueInfoProto;

Values without_gaps(Values values) {
  std::erase_if(values, [](const Ort::ConstValueInfo& value) {
    return value == nullptr || value.GetName().empty();
  });
  return values;
}

const OrtTypeInfo* type_of(const Ort::ConstValueInfo& value) {
  const OrtTypeInfo* type = nullptr;
  const Ort::Status unknown(Ort::GetApi().GetValueInfoTypeInfo(value, &type));
  return unknown.IsOK() ? type : nullptr;
}

// Without shapes.
ValueInfoProto kind_of(const OrtTypeInfo* given) {
  ValueInfoProto info;
  if (given == nullptr) return info;
  const Ort::ConstTypeInfo type(given);
  switch (type.GetONNXType()) {
    case ONNX_TYPE_TENSOR:
      info.kind = ValueInfoProto::Kind::Tensor;
      info.element_type = type.GetTensorTypeAndShapeInfo().GetElementType();
      break;
    case ONNX_TYPE_SEQUENCE:
      info = kind_of(type.GetSequenceTypeInfo().GetSequenceElementType());
      if (std::exchange(info.is_sequence, true)) info.kind = ValueInfoProto::Kind::Nested;
      break;
    case ONNX_TYPE_OPTIONAL:
      info = kind_of(type.GetOptionalTypeInfo().GetOptionalElementType());
      info.is_optional = true;
      break;
    default: info.kind = ValueInfoProto::Kind::Map;
  }
  return info;
}

// Within a part, IsOptionalGraphInput() no longer says so.
bool is_overridable(const Ort::ConstValueInfo& value) {
  Ort::ConstValue tensor;
  return !value.IsConstantInitializer() && value.GetInitializer(tensor).IsOK() && tensor != nullptr;
}

// Holds the text and the weights that its messages point to.
class Translator {
 public:
  /// For a trial, a large weight becomes an input, so that it is not copied.
  enum class Purpose : std::uint8_t { Trial, Running };

  Translator(const Ort::ConstGraph& graph, Purpose purpose) : purpose_(purpose) {
    for (const Ort::OperatorSet& each : graph.GetOperatorSets()) {
      if (each.domain.empty() || each.domain == "ai.onnx")
        model_.opset = std::max(model_.opset, each.version);
    }
  }

  Graph import(const std::vector<Ort::ConstNode>& nodes, const Values& inputs,
               const Values& outputs) {
    std::set<std::string> declared;
    for (const Ort::ConstValueInfo& input : inputs) {
      if (!input.IsConstantInitializer() && declared.insert(input.GetName()).second)
        model_.graph.inputs.push_back(describe_input(input));
    }
    fill(model_.graph, nodes, outputs);
    return onnx::import_model(model_, file_);
  }

 private:
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  ValueInfoProto describe(const Ort::ConstValueInfo& value, bool with_shape) {
    ValueInfoProto info = kind_of(type_of(value));
    info.name = keep(value.GetName());
    if (!with_shape || info.kind != ValueInfoProto::Kind::Tensor || info.is_sequence ||
        info.is_optional)
      return info;
    info.shape = value.TypeInfo().GetTensorTypeAndShapeInfo().GetShape();
    info.axis_names.resize(info.shape->size());
    return info;
  }

  // ONNX Runtime tells neither an unknown rank from a scalar, nor an inferred shape from a model's
  // wrong guess. So a run is held only to the shapes that it enforces itself, and in a trial a
  // scalar is one value along a dynamic axis, which makes any error about shapes an open question.
  ValueInfoProto describe_input(const Ort::ConstValueInfo& value) {
    const bool is_trial = purpose_ == Purpose::Trial;
    ValueInfoProto info = describe(value, is_trial || value.IsRequiredGraphInput());
    if (!info.shape || !info.shape->empty()) return info;
    info.shape = is_trial ? std::optional(std::vector{kDynamic}) : std::nullopt;
    info.axis_names.resize(is_trial ? 1 : 0);
    return info;
  }

  void fill(GraphProto& graph, const std::vector<Ort::ConstNode>& nodes, const Values& outputs) {
    std::set<std::string> weights;
    const auto add_if_weight = [&](const Ort::ConstValueInfo& value) {
      const bool is_own = &graph == &model_.graph || !value.IsFromOuterScope();
      // One that is an input too is overridable, as in a file.
      const bool is_weight =
          value.IsConstantInitializer() ||
          (purpose_ == Purpose::Running && &graph == &model_.graph && is_overridable(value));
      if (is_own && is_weight && weights.insert(value.GetName()).second) add_weight(graph, value);
    };
    for (const Ort::ConstNode& node : nodes) {
      std::ranges::for_each(values_read_by(node), add_if_weight);
      graph.nodes.push_back(translate(node));
    }
    for (const Ort::ConstValueInfo& output : outputs) {
      add_if_weight(output);
      // A loop without trips gives the shape that its body declares.
      graph.outputs.push_back(describe(output, &graph != &model_.graph));
    }
  }

  void add_weight(GraphProto& graph, const Ort::ConstValueInfo& weight) {
    constexpr std::size_t kMostElementsInTrial = 1024;
    Ort::ConstValue tensor;
    Ort::ThrowOnError(weight.GetInitializer(tensor));
    if (purpose_ == Purpose::Trial && &graph == &model_.graph &&
        tensor.GetTensorTypeAndShapeInfo().GetElementCount() > kMostElementsInTrial)
      return graph.inputs.push_back(describe_input(weight));
    const std::string_view message = message_of(tensor, {});
    file_.supply(message, bytes_of(tensor));
    graph.initializers.push_back({keep(weight.GetName()), message});
  }

  static std::span<const std::byte> bytes_of(const Ort::ConstValue& tensor) {
    return {static_cast<const std::byte*>(tensor.GetTensorRawData()),
            tensor.GetTensorSizeInBytes()};
  }

  std::string_view message_of(const Ort::ConstValue& tensor, std::span<const std::byte> values) {
    const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
    if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING)
      fail(ErrorCode::Unsupported, "it has a constant of strings");
    return keep(onnx::encode_raw_tensor(info.GetElementType(), info.GetShape(), values));
  }

  onnx::NodeProto translate(const Ort::ConstNode& node) {
    const auto names_of = [&](const Values& values) {
      std::vector<std::string_view> names;
      for (const Ort::ConstValueInfo& value : values)
        names.push_back(value == nullptr ? std::string_view() : keep(value.GetName()));
      return names;
    };
    onnx::NodeProto proto;
    proto.name = keep(node.GetName());
    proto.op_type = keep(node.GetOperatorType());
    if (node.GetDomain() != "ai.onnx") proto.domain = keep(node.GetDomain());
    proto.inputs = names_of(node.GetInputs());
    proto.outputs = names_of(node.GetOutputs());
    for (const Ort::ConstOpAttr& attribute : node.GetAttributes()) {
      if (attribute.GetType() != ORT_OP_ATTR_GRAPH)
        proto.attributes.push_back(translate(attribute));
    }
    for (const auto& [name, subgraph] : node.GetSubgraphs()) {
      AttributeProto& attribute = proto.attributes.emplace_back();
      attribute.name = keep(name);
      attribute.type = AttributeProto::Type::Graph;
      attribute.graph = translate(subgraph);
    }
    return proto;
  }

  std::shared_ptr<const GraphProto> translate(const Ort::ConstGraph& subgraph) {
    auto graph = std::make_shared<GraphProto>();
    for (const Ort::ConstValueInfo& input : subgraph.GetInputs())
      graph->inputs.push_back(describe(input, true));
    fill(*graph, subgraph.GetNodes(), subgraph.GetOutputs());
    return graph;
  }

  AttributeProto translate(const Ort::ConstOpAttr& given) {
    using Type = AttributeProto::Type;
    AttributeProto attribute;
    attribute.name = keep(given.GetName());
    const auto read = [&](Type type, const Ort::Status& status) {
      Ort::ThrowOnError(status);
      attribute.type = type;
    };
    std::vector<std::string> texts(1);
    Ort::Value tensor{nullptr};
    switch (given.GetType()) {
      case ORT_OP_ATTR_INT: read(Type::Int, given.GetValue(attribute.integer)); break;
      case ORT_OP_ATTR_INTS: read(Type::Ints, given.GetValueArray(attribute.integers)); break;
      case ORT_OP_ATTR_FLOAT: read(Type::Float, given.GetValue(attribute.real)); break;
      case ORT_OP_ATTR_FLOATS: read(Type::Floats, given.GetValueArray(attribute.reals)); break;
      case ORT_OP_ATTR_STRING:
        read(Type::String, given.GetValue(texts[0]));
        attribute.text = keep(texts[0]);
        break;
      case ORT_OP_ATTR_STRINGS:
        texts.clear();
        read(Type::Strings, given.GetValueArray(texts));
        for (const std::string& text : texts) attribute.texts.push_back(keep(text));
        break;
      case ORT_OP_ATTR_TENSOR:
        read(Type::Tensor, given.GetTensorAttributeAsOrtValue(tensor));
        attribute.tensor = message_of(tensor.GetConst(), bytes_of(tensor.GetConst()));
        break;
      default: attribute.type = Type::TypeProto;
    }
    return attribute;
  }

  Purpose purpose_;
  std::deque<std::string> texts_;
  onnx::ModelFile file_{std::span<const std::byte>()};
  onnx::ModelProto model_;
};

}  // namespace

Values values_read_by(const Ort::ConstNode& node) {
  Values values = node.GetInputs();
  std::ranges::copy(node.GetImplicitInputs(), std::back_inserter(values));
  return without_gaps(std::move(values));
}

Values values_given_by(const Ort::ConstNode& node) { return without_gaps(node.GetOutputs()); }

bool can_cross(const Ort::ConstValueInfo& value) {
  const ValueInfoProto info = kind_of(type_of(value));
  if (info.kind != ValueInfoProto::Kind::Tensor || info.is_sequence || info.is_optional)
    return false;
  const std::vector<DataType> types = (kFixedSize | kNarrowTypes).members();
  return std::ranges::any_of(types, [&](DataType type) {
    return static_cast<std::int64_t>(type) == info.element_type && bits_in(type) >= 8;
  });
}

Graph import_part(const Ort::ConstGraph& part, const Ort::ConstNode& fused) {
  return Translator(part, Translator::Purpose::Running)
      .import(part.GetNodes(), without_gaps(fused.GetInputs()), values_given_by(fused));
}

std::string why_left_out(const Ort::ConstGraph& graph, const Ort::ConstNode& node) try {
  // Only a run could tell, and it would be too late.
  const Values inputs = node.GetInputs();
  if (node.GetOperatorType() == "Dropout" && inputs.size() > 2 && inputs[2] != nullptr &&
      !inputs[2].IsConstantInitializer())
    return "it may be asked to train";
  const Graph alone = Translator(graph, Translator::Purpose::Trial)
                          .import({node}, values_read_by(node), values_given_by(node));
  for (const NodeFinding& finding : check(alone, Device())) {
    if (finding.kind == NodeFinding::Kind::CannotRun) return finding.reason;
  }
  return {};
} catch (const Error& error) {
  return error.what();
} catch (const Ort::Exception& error) {
  return error.what();
}

}  // namespace tercet::provider
