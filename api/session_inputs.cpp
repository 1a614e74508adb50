#include "api/session_inputs.hpp"

#include "api/layouts/structure.hpp"
#include "core/base/fail.hpp"
#include "core/ir/graph.hpp"
#include "core/tensor/container.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

std::string input_names(const Graph& graph) {
  std::string names;
  for (const ValueInfo& input : graph.inputs()) {
    names += (names.empty() ? "" : ", ") + quote(input.name);
  }
  return names.empty() ? "none" : names;
}

bool fits(const Dims& shape, const Dims& declared) {
  return std::equal(shape.begin(), shape.end(), declared.begin(), declared.end(),
                    [](std::int64_t a, std::int64_t b) { return a == b || b == kDynamic; });
}

}  // namespace

Dims shape_as_input(const Graph& graph, const ValueInfo& declared, const TensorInfo& given) {
  const bool is_scalar =
      declared.shape == Dims() && given.shape == Dims{1} && Internal::state(graph).is_model;
  const Dims shape = is_scalar ? Dims() : given.shape;
  if (given.type != declared.type || given.layout != declared.layout ||
      (declared.shape && !fits(shape, *declared.shape))) {
    reject("input {} is {}, but the graph takes {}", quote(declared.name), given,
           to_string(declared));
  }
  const LayoutOptions& options = given.layout_options;
  const LayoutOptions& wanted = declared.layout_options;
  if (declared.layout != Layout::Strided && options != wanted) {
    reject(
        "input {} has blocks {}, index type {} and {} dense axes, but the graph takes {}, {} and "
        "{}",
        quote(declared.name), options.block, options.index_type, options.dense_rank, wanted.block,
        wanted.index_type, wanted.dense_rank);
  }
  return shape;
}

Tensor as_input(const Graph& graph, const ValueInfo& declared, const Tensor& given) {
  if (!given.defined() || given.is_none()) {
    if (!declared.is_optional) reject("input {} is missing", quote(declared.name));
    return Tensor::none();
  }
  if (given.is_sequence() != declared.is_sequence)
    reject("input {} is {}, but the graph takes {}", quote(declared.name), kind_of(given),
           to_string(declared));
  std::vector<Tensor> items;
  for (const Tensor& item : tensors_in(given)) {
    if (layouts::is_symbolic(item)) reject("a Session cannot run inside Graph::capture");
    const Dims shape = shape_as_input(graph, declared, item.info());
    items.push_back(shape.size() == item.rank() ? item : reshape(item, shape));
  }
  return declared.is_sequence ? Tensor::sequence(std::move(items), declared.type) : items[0];
}

const std::vector<Tensor>& checked_inputs(const Graph& graph, const std::vector<Tensor>& inputs,
                                          std::vector<Tensor>& reshaped) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  if (inputs.size() != declared.size()) {
    reject("the number of inputs is {}, but the graph takes {}: {}", inputs.size(), declared.size(),
           input_names(graph));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& given = inputs[i];
    const bool is_plain = given.defined() && !is_container(given) && !declared[i].is_sequence &&
                          !layouts::is_symbolic(given);
    if (is_plain && shape_as_input(graph, declared[i], given.info()).size() == given.rank())
      continue;
    if (reshaped.empty()) reshaped = inputs;
    reshaped[i] = as_input(graph, declared[i], given);
  }
  return reshaped.empty() ? inputs : reshaped;
}

std::size_t position_of(const std::string& input, const Graph& graph) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  const auto found = std::ranges::find(declared, input, &ValueInfo::name);
  if (found == declared.end())
    reject("the graph has no input {}; it takes {}", quote(input), input_names(graph));
  return found - declared.begin();
}

std::vector<Tensor> in_graph_order(const std::vector<NamedTensor>& inputs, const Graph& graph) {
  const std::vector<ValueInfo>& declared = graph.inputs();
  std::vector<Tensor> ordered(declared.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const NamedTensor& input = inputs[i];
    const bool is_in_order = i < declared.size() && declared[i].name == input.name;
    Tensor& place = ordered[is_in_order ? i : position_of(input.name, graph)];
    if (place.defined()) reject("input {} is given twice", quote(input.name));
    place = input.tensor;
  }
  return ordered;
}

}  // namespace tercet
