// Writing small ONNX models for tests.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tercet/tercet.hpp"

namespace tercet::testing {

struct Subgraph {
  std::string bytes;
};

struct Attribute {
  std::string name;
  std::variant<std::int64_t, std::string, Dims, Subgraph> value;
};

struct NodeText {
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes{};
  std::string name{};
  std::string domain{};
};

class ModelBuilder {
 public:
  explicit ModelBuilder(int opset = 17) : opset_(opset) {}

  /// An extent of kDynamic becomes a symbolic one.
  ModelBuilder& input(std::string_view name, const TensorInfo& info);
  ModelBuilder& weight(std::string_view name, const Tensor& values);
  ModelBuilder& node(const NodeText& node);
  ModelBuilder& output(std::string_view name);

  Subgraph as_subgraph() const { return {graph_}; }
  std::string bytes() const;
  /// Through a real file.
  Graph load() const;

 private:
  int opset_;
  std::string graph_;
};

}  // namespace tercet::testing
