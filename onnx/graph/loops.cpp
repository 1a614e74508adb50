// ONNX's Loop and Scan, as the graph's loops.
#include <algorithm>

#include "composites/control_flow.hpp"
#include "core/base/fail.hpp"
#include "onnx/graph/flattening.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {
namespace {

// A body's output as a row of a result that has none. An unknown extent is 0.
TensorInfo declared_row(const ValueInfoProto& output) {
  TensorInfo row;
  why_unsupported([&] {
    if (output.element_type != 0) row.type = data_type_from(output.element_type);
    if (output.shape) row.shape = Dims(*output.shape);
  });
  for (std::int64_t& extent : row.shape) extent = std::max<std::int64_t>(extent, 0);
  return row;
}

// Of a body's counter or condition, which some exporters declare as [1].
Dims shape_of_scalar(const ValueInfoProto& input) {
  return input.shape && input.shape->size() == 1 ? Dims{1} : Dims();
}

const AttributeProto& body_of(const NodeProto& node) {
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.name == "body" && attribute.graph) return attribute;
  }
  reject_missing_attribute("body");
}

// A body may also list its weights as inputs.
void expect_signature(const GraphProto& body, std::size_t inputs, std::size_t least_outputs) {
  if (body.inputs.size() < inputs)
    fail(ErrorCode::InvalidFile, "its body has {} inputs; it must have {}", body.inputs.size(),
         inputs);
  if (body.outputs.size() < least_outputs) {
    fail(ErrorCode::InvalidFile, "its body has {} outputs; it must have at least {}",
         body.outputs.size(), least_outputs);
  }
}

int value_at(std::span<const int> values, std::size_t index) {
  return index < values.size() ? values[index] : kNoValue;
}

// The loop that carries the first of `operands`, scans the others, and stacks its other results.
Loop loop_over(std::span<const int> operands, std::size_t carried, std::span<const int> outputs,
               std::span<const ValueInfoProto> results) {
  if (std::ranges::count(operands, kNoValue) > 0)
    fail(ErrorCode::InvalidFile, "an input that its body takes is missing");
  Loop loop;
  for (std::size_t i = 0; i < carried; ++i)
    loop.carried.push_back({operands[i], kNoValue, kNoValue, value_at(outputs, i)});
  for (const int whole : operands.subspan(carried)) loop.scanned.push_back({whole, kNoValue});
  for (std::size_t i = carried; i < results.size(); ++i) {
    loop.stacked.push_back(
        {.whole = value_at(outputs, i), .row = kNoValue, .declared_row = declared_row(results[i])});
  }
  return loop;
}

void set_results(Loop& loop, std::span<const int> results) {
  auto next = results.begin();
  for (Loop::Carried& carried : loop.carried) carried.next = *next++;
  for (Loop::Rows& stacked : loop.stacked) stacked.row = *next++;
}

void read_axes(AttributeReader& node, std::string_view axes, std::string_view directions,
               std::vector<Loop::Rows>& all) {
  const auto list = [&](std::string_view name) {
    std::vector<std::int64_t> values =
        node.integers(name).value_or(std::vector<std::int64_t>(all.size()));
    if (values.size() != all.size())
      fail(ErrorCode::InvalidFile, "{} has {} values; it must have {}", name, values.size(),
           all.size());
    return values;
  };
  const std::vector<std::int64_t> given_axes = list(axes);
  const std::vector<std::int64_t> given_directions = list(directions);
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].axis = given_axes[i];
    all[i].is_backward = given_directions[i] != 0;
  }
}

}  // namespace

void Flattener::add_repeated(Loop loop, Operation node, const Place& place,
                             const std::function<void(Loop&, const Place&)>& add_body) {
  Place inside = place;
  inside.loop = static_cast<int>(graph_.loops.size());
  graph_.loops.emplace_back();
  for (Loop::Carried& carried : loop.carried) carried.current = graph_.add_value();
  for (Loop::Rows& scanned : loop.scanned) scanned.row = graph_.add_value();
  node.operands = loop.operands();

  Operation& first = graph_.program.operations.emplace_back(node);
  first.role = Operation::Role::Enters;
  first.enclosing_loop = inside.loop;
  first.results = loop.parameters();
  first.kind = composites::entering(node.composite()->name, loop);
  add_body(loop, inside);

  node.role = Operation::Role::Repeats;
  node.enclosing_loop = place.loop;
  node.repeated_loop = inside.loop;
  std::ranges::copy(loop.results(), std::back_inserter(node.operands));
  node.kind = composites::repeating(node.composite()->name, loop);
  graph_.program.operations.push_back(std::move(node));
  graph_.loops[inside.loop] = std::move(loop);
}

void Flattener::expect_loop_attributes(const NodeProto& proto, std::int64_t opset) const {
  const Attributes attributes = attributes_of(proto, file_);
  AttributeReader reader(attributes, opset);
  reader.ignore("body");
  if (proto.op_type == "Scan") {
    for (const std::string_view name :
         {"num_scan_inputs", "directions", "scan_input_axes", "scan_input_directions",
          "scan_output_axes", "scan_output_directions"})
      reader.ignore(name);
  }
  reader.expect_all_read();
}

void Flattener::add_loop(const NodeProto& proto, const Operation& node, const Place& place) {
  const AttributeProto& body = body_of(proto);
  const std::span operands =
      std::span(node.operands)
          .subspan(std::min<std::size_t>(Loop::kFirstCarried, node.operands.size()));
  expect_signature(*body.graph, Loop::kFirstCarried + operands.size(),
                   1 + std::max(operands.size(), node.results.size()));
  Loop described =
      loop_over(operands, operands.size(), node.results, std::span(body.graph->outputs).subspan(1));
  described.trip_limit = value_at(node.operands, Loop::kTripLimit);
  described.first_condition = value_at(node.operands, Loop::kFirstCondition);
  described.trip = graph_.add_value();
  described.trip_shape = shape_of_scalar(body.graph->inputs[0]);

  // The condition holds whenever the body runs.
  const int condition = graph_.add_value();
  graph_.program.values[condition].source =
      Tensor::from({true}, shape_of_scalar(body.graph->inputs[1]));
  add_repeated(std::move(described), node, place, [&](Loop& loop, const Place& inside) {
    std::vector<int> parameters = loop.parameters();
    parameters.insert(parameters.begin() + 1, condition);
    const std::vector<int> results = add_subgraph(body, node, parameters, place.branch, inside);
    loop.next_condition = results[0];
    set_results(loop, std::span(results).subspan(1));
  });
}

void Flattener::add_scan(const NodeProto& proto, const Operation& node, const Place& place) {
  const AttributeProto& body = body_of(proto);
  const bool has_batches = place.opset < 9;
  const std::span operands =
      std::span(node.operands).subspan(has_batches && !node.operands.empty() ? 1 : 0);
  const Attributes attributes = attributes_of(proto, file_);
  AttributeReader reader(attributes, place.opset);
  const std::int64_t scanned = required(reader.integer("num_scan_inputs"), "num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(operands))
    fail(ErrorCode::InvalidFile, "num_scan_inputs is {}, but it has {} inputs", scanned,
         operands.size());
  const std::size_t carried = operands.size() - scanned;
  const std::span<const ValueInfoProto> results = body.graph->outputs;
  expect_signature(*body.graph, operands.size(), std::max(carried, node.results.size()));

  const auto add_one = [&](std::span<const int> inputs, const Operation& owner,
                           const Place& around) {
    Loop described = loop_over(inputs, carried, owner.results, results);
    read_axes(reader, "scan_input_axes", has_batches ? "directions" : "scan_input_directions",
              described.scanned);
    read_axes(reader, "scan_output_axes", "scan_output_directions", described.stacked);
    add_repeated(std::move(described), owner, around, [&](Loop& loop, const Place& inside) {
      const std::vector<int> parameters = loop.parameters();
      set_results(loop,
                  add_subgraph(body, node, std::span(parameters).subspan(1), place.branch, inside));
    });
  };
  if (!has_batches) return add_one(operands, node, place);

  // Opset 8 has a batch axis in front of each tensor, which is one more loop.
  add_repeated(loop_over(operands, 0, node.results, results), node, place,
               [&](Loop& batches, const Place& inside) {
                 Operation each = node;
                 each.results = new_values(results.size());
                 const std::vector<int> rows = batches.parameters();
                 add_one(std::span(rows).subspan(1), each, inside);
                 set_results(batches, each.results);
               });
}

}  // namespace tercet::onnx
