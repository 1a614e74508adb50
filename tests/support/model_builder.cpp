#include "support/model_builder.hpp"

#include <protozero/pbf_writer.hpp>

#include "support/scratch_folder.hpp"

// The numbers below are the field numbers of onnx.proto.
namespace tercet::testing {
namespace {

using protozero::pbf_writer;

std::string wrapped(int field, std::string_view bytes) {
  std::string message;
  pbf_writer(message).add_bytes(field, bytes.data(), bytes.size());
  return message;
}

std::string number(int field, std::int64_t value) {
  std::string message;
  pbf_writer(message).add_int64(field, value);
  return message;
}

std::string encode(const Attribute& attribute) {
  std::string message = wrapped(1, attribute.name);
  if (const auto* value = std::get_if<std::int64_t>(&attribute.value)) {
    return message + number(3, *value) + number(20, 2);
  }
  if (const auto* text = std::get_if<std::string>(&attribute.value)) {
    return message + wrapped(4, *text) + number(20, 3);
  }
  if (const auto* graph = std::get_if<Subgraph>(&attribute.value)) {
    return message + wrapped(6, graph->bytes) + number(20, 5);
  }
  for (const std::int64_t value : std::get<Dims>(attribute.value)) message += number(8, value);
  return message + number(20, 7);
}

}  // namespace

ModelBuilder& ModelBuilder::input(std::string_view name, const TensorInfo& info) {
  std::string shape;
  for (const std::int64_t extent : info.shape) {
    shape += wrapped(1, extent == kDynamic ? wrapped(2, "N") : number(1, extent));
  }
  const std::string type = wrapped(1, number(1, static_cast<int>(info.type)) + wrapped(2, shape));
  graph_ += wrapped(11, wrapped(1, name) + wrapped(2, type));
  return *this;
}

ModelBuilder& ModelBuilder::weight(std::string_view name, const Tensor& values) {
  const ScratchFolder folder;
  save_tensor(values, folder / "weight.pb");
  graph_ += wrapped(5, folder.read("weight.pb") + wrapped(8, name));
  return *this;
}

ModelBuilder& ModelBuilder::node(const NodeText& node) {
  std::string message = wrapped(3, node.name) + wrapped(4, node.op) + wrapped(7, node.domain);
  for (const std::string& name : node.inputs) message += wrapped(1, name);
  for (const std::string& name : node.outputs) message += wrapped(2, name);
  for (const Attribute& attribute : node.attributes) message += wrapped(5, encode(attribute));
  graph_ += wrapped(1, message);
  return *this;
}

ModelBuilder& ModelBuilder::output(std::string_view name) {
  graph_ += wrapped(12, wrapped(1, name));
  return *this;
}

std::string ModelBuilder::bytes() const {
  return number(1, 8) + wrapped(7, graph_) + wrapped(8, number(2, opset_));
}

Graph ModelBuilder::load() const {
  const ScratchFolder folder;
  return load_onnx(folder.write("model.onnx", bytes()));
}

}  // namespace tercet::testing
