// RNN, GRU and LSTM: one product for the inputs of all steps, and a Recurrence for each direction.
// With 16-bit floats, only that product's operands are narrow.
#include <algorithm>

#include "composites/families.hpp"
#include "composites/gate_functions.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/recurrent_step.hpp"

namespace tercet::composites {
namespace {

enum InputNumber {
  kSequence,
  kWeights,
  kRecurrence,
  kBiases,
  kLengths,
  kFirstHidden,
  kFirstCell,
  kPeepholeWeights
};

Tensor reversed(const Tensor& x) { return slice(x, 0, -1, INT64_MIN, -1); }

Tensor row_at(const Tensor& x, Extent index) { return squeeze(slice(x, 0, index, index + 1), {0}); }

class RecurrentLayer {
 public:
  RecurrentLayer(AttributeReader& node, Cell cell, std::initializer_list<std::string_view> defaults)
      : cell_(cell),
        declared_size_(node.integer("hidden_size")),
        limit_(node.real("clip")),
        is_batch_first_(node.opset() >= 14 && node.flag("layout", false)) {
    if (node.opset() < 7) node.ignore("output_sequence");
    const std::string_view direction = node.text("direction").value_or("forward");
    if (direction != "forward" && direction != "reverse" && direction != "bidirectional") {
      fail(ErrorCode::InvalidFile, "direction is {}; it must be forward, reverse or bidirectional",
           quote(direction));
    }
    if (direction != "reverse") is_backward_.push_back(false);
    if (direction != "forward") is_backward_.push_back(true);
    functions_ = read_gate_functions(node, directions(), defaults);
  }

  Inputs operator()(Inputs inputs) const {
    inputs.resize(kPeepholeWeights + 1);
    for (const int input : {kSequence, kFirstHidden, kFirstCell}) {
      if (is_batch_first_ && inputs[input].rank() == 3)
        inputs[input] = transpose(inputs[input], {1, 0, 2});
    }
    check_shapes(inputs);
    std::vector<Inputs> parts(1 + state_count(cell_));
    for (int number = 0; number < directions(); ++number) {
      const Inputs results = run(number, inputs);
      for (std::size_t i = 0; i < parts.size(); ++i)
        parts[i].push_back(unsqueeze(results[i], {-3}));
    }
    Inputs outputs;
    for (const Inputs& each : parts) {
      const Tensor both = each.size() == 1 ? each[0] : concat(each, -3);
      const Dims batch_first = both.rank() == 4 ? Dims{2, 0, 1, 3} : Dims{1, 0, 2};
      outputs.push_back(is_batch_first_ ? transpose(both, batch_first) : both);
    }
    return outputs;
  }

 private:
  int directions() const { return static_cast<int>(is_backward_.size()); }

  void check_shapes(const Inputs& inputs) const {
    const Shape x = shape_of(inputs[kSequence]);
    if (x.size() != 3 || inputs[kRecurrence].rank() != 3)
      reject("X has shape {} and R has shape {}; both must have rank 3", x,
             inputs[kRecurrence].shape());
    const std::int64_t size = shape_of(inputs[kRecurrence])[2].pinned();
    if (declared_size_ && *declared_size_ != size)
      reject("hidden_size is {}, but R has shape {}", *declared_size_, inputs[kRecurrence].shape());
    const auto expect = [&](InputNumber input, std::string_view name, const Shape& shape) {
      if (inputs[input].defined() && shape_of(inputs[input]) != shape)
        reject("{} has shape {}; it must be {}", name, inputs[input].shape(), shape);
    };
    const std::int64_t width = gate_count(cell_) * size;
    expect(kWeights, "W", {directions(), width, x[2]});
    expect(kRecurrence, "R", {directions(), width, size});
    expect(kBiases, "B", {directions(), 2 * width});
    expect(kLengths, "sequence_lens", {x[1]});
    expect(kFirstHidden, "initial_h", {directions(), x[1], size});
    expect(kFirstCell, "initial_c", {directions(), x[1], size});
    expect(kPeepholeWeights, "P", {directions(), 3 * size});
  }

  Recurrence recurrence_of(int direction, bool has_peepholes) const {
    Recurrence op{cell_, {}, limit_, has_peepholes};
    const std::size_t count = functions_.size() / directions();
    std::ranges::copy(std::span(functions_).subspan(direction * count, count),
                      op.functions.begin());
    return op;
  }

  // Those of the Recurrence, but for which rows are live. Its steps are in the sequence's order.
  Inputs operands_of(int direction, const Inputs& inputs) const {
    const Tensor& x = inputs[kSequence];
    const std::int64_t size = shape_of(inputs[kRecurrence])[2].pinned();
    const std::int64_t width = gate_count(cell_) * size;
    const auto own = [&](int input) { return row_at(inputs[input], direction); };
    const auto own_or_zeros = [&](int input, const Shape& shape) {
      return inputs[input].defined() ? widened(own(input))
                                     : expand(widened(scalar(0, x.type())), shape);
    };
    const Tensor biases = own_or_zeros(kBiases, {2 * width});
    const std::int64_t early = cell_ == Cell::GruResetLate ? width - size : width;
    const Tensor bias = slice(biases, 0, 0, width) +
                        where(less(iota(width), early), slice(biases, 0, width, 2 * width), 0);
    Inputs first;
    for (int i = 0; i < state_count(cell_); ++i)
      first.push_back(unsqueeze(own_or_zeros(kFirstHidden + i, {shape_of(x)[1], size}), {0}));

    Inputs operands{widened(matmul(x, transpose(own(kWeights)))) + bias,
                    transpose(widened(own(kRecurrence))),
                    first.size() == 1 ? first[0] : concat(first, 0)};
    if (early < width)
      operands.push_back(reshape(slice(biases, 0, width + early, 2 * width), {1, size}));
    if (inputs[kPeepholeWeights].defined())
      operands.push_back(reshape(widened(own(kPeepholeWeights)), {3, size}));
    return operands;
  }

  // The hidden states of all steps, and then the last states.
  Inputs run(int direction, const Inputs& inputs) const {
    const Tensor& lengths = inputs[kLengths];
    const Extent steps = shape_of(inputs[kSequence])[0];
    const auto in_order = [&](const Tensor& x) {
      return is_backward_[direction] ? reversed(x) : x;
    };
    Inputs operands = operands_of(direction, inputs);
    operands[kFedInput] = in_order(operands[kFedInput]);
    // Past the end of its sequence, a row keeps its states and gives zeros.
    const Tensor is_live =
        lengths.defined() ? less(unsqueeze(iota(steps, lengths.type()), {1}), lengths) : Tensor();
    if (is_live.defined()) operands.push_back(in_order(is_live));
    const Tensor states =
        compute(recurrence_of(direction, inputs[kPeepholeWeights].defined()), operands);

    Inputs results{in_order(slice(row_at(states, 0), 0, 1, steps + 1))};
    if (is_live.defined()) results[0] = where(unsqueeze(is_live, {2}), results[0], 0);
    for (int i = 0; i < state_count(cell_); ++i) {
      const Tensor last = row_at(row_at(states, i), steps);
      // An empty sequence has no last state. ONNX Runtime gives zeros, as for its outputs.
      results.push_back(is_live.defined() ? where(greater(unsqueeze(lengths, {1}), 0), last, 0)
                                          : last);
    }
    for (Tensor& result : results) result = as_type(result, inputs[kSequence].type());
    return results;
  }

  Cell cell_;
  std::optional<std::int64_t> declared_size_;
  std::optional<float> limit_;
  bool is_batch_first_;
  std::vector<bool> is_backward_;  // For each direction.
  std::vector<GateFunction> functions_;
};

Decomposition define_rnn(AttributeReader& node) {
  return RecurrentLayer(node, Cell::Plain, {"Tanh"});
}

Decomposition define_gru(AttributeReader& node) {
  const Cell cell = node.flag("linear_before_reset", false) ? Cell::GruResetLate : Cell::Gru;
  return RecurrentLayer(node, cell, {"Sigmoid", "Tanh"});
}

Decomposition define_lstm(AttributeReader& node) {
  const Cell cell = node.flag("input_forget", false) ? Cell::LstmWithOneGate : Cell::Lstm;
  return RecurrentLayer(node, cell, {"Sigmoid", "Tanh", "Tanh"});
}

}  // namespace

Definitions recurrent_operators() {
  return {
      {"RNN", 1, {3, 6}, define_rnn},
      {"GRU", 1, {3, 6}, define_gru},
      {"LSTM", 1, {3, 8}, define_lstm},
  };
}

}  // namespace tercet::composites
