// RNN, GRU and LSTM, unrolled over time. The inputs of all steps are multiplied at once. With
// 16-bit floats, only the products' operands are narrow: gates and states are float32.
#include <algorithm>

#include "core/fail.hpp"
#include "onnx/operators/gate_functions.hpp"
#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

constexpr std::int64_t kMostSteps = 16384;

enum InputNumber {
  kSequence,
  kWeights,
  kRecurrence,
  kBiases,
  kLengths,
  kFirstHidden,
  kFirstCell,
  kPeepholes
};

// The hidden state, and for LSTM the cell. Each is [batch, size].
using State = std::vector<Tensor>;

// One direction's parameters.
struct Direction {
  std::int64_t size;
  Tensor recurrence;       // [size, gates * size]
  Tensor recurrence_bias;  // [gates * size]
  Tensor peepholes;        // [3 * size], or undefined
  std::span<const GateFunction> functions;
  std::optional<float> limit;

  Tensor gates(const Tensor& all, int first, int count = 1) const {
    return slice(all, -1, first * size, (first + count) * size);
  }
  // What the hidden state adds to these gates, without their bias.
  Tensor feedback(const Tensor& hidden, int first, int count) const {
    return widened(matmul(as_type(hidden, recurrence.type()), gates(recurrence, first, count)));
  }
  Tensor activate(int function, const Tensor& x) const {
    return functions[function](limit ? clip(x, -*limit, *limit) : x);
  }
};

// `fed` is the step's input times the weights, plus both biases.
using Step = std::function<State(const Direction&, const Tensor& fed, const State&)>;

struct Cell {
  int gate_count;
  int state_count;
  Step step;
  /// The step adds the last gate's recurrence bias itself, so `fed` leaves it out.
  bool adds_last_bias = false;
};

class RecurrentLayer {
 public:
  RecurrentLayer(NodeReader& node, Cell cell, std::initializer_list<std::string_view> defaults)
      : cell_(std::move(cell)),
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
    inputs.resize(kPeepholes + 1);
    for (const int input : {kSequence, kFirstHidden, kFirstCell}) {
      if (is_batch_first_ && inputs[input].rank() == 3)
        inputs[input] = transpose(inputs[input], {1, 0, 2});
    }
    check_shapes(inputs);
    std::vector<Inputs> parts(1 + cell_.state_count);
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
    const Dims& x = inputs[kSequence].shape();
    if (x.size() != 3 || inputs[kRecurrence].rank() != 3)
      reject("X has shape {} and R has shape {}; both must have rank 3", x,
             inputs[kRecurrence].shape());
    if (x[0] > kMostSteps)
      fail(ErrorCode::Unsupported, "X has {} time steps, above the limit, {}", x[0], kMostSteps);
    const std::int64_t size = inputs[kRecurrence].shape()[2];
    if (declared_size_ && *declared_size_ != size)
      reject("hidden_size is {}, but R has shape {}", *declared_size_, inputs[kRecurrence].shape());
    const auto expect = [&](InputNumber input, std::string_view name, const Dims& shape) {
      if (inputs[input].defined() && inputs[input].shape() != shape)
        reject("{} has shape {}; it must be {}", name, inputs[input].shape(), shape);
    };
    const std::int64_t width = cell_.gate_count * size;
    expect(kWeights, "W", {directions(), width, x[2]});
    expect(kRecurrence, "R", {directions(), width, size});
    expect(kBiases, "B", {directions(), 2 * width});
    expect(kLengths, "sequence_lens", {x[1]});
    expect(kFirstHidden, "initial_h", {directions(), x[1], size});
    expect(kFirstCell, "initial_c", {directions(), x[1], size});
    expect(kPeepholes, "P", {directions(), 3 * size});
  }

  // The hidden states of all steps, and then the last state.
  Inputs run(int number, const Inputs& inputs) const {
    const Tensor& x = inputs[kSequence];
    const std::int64_t size = inputs[kRecurrence].shape()[2];
    const std::int64_t width = cell_.gate_count * size;
    const auto own = [&](int input) {
      return squeeze(slice(inputs[input], 0, number, number + 1), {0});
    };
    const auto own_or_zeros = [&](int input, const Dims& shape) {
      return inputs[input].defined() ? widened(own(input))
                                     : expand(widened(scalar(0, x.type())), shape);
    };
    const Tensor biases = own_or_zeros(kBiases, {2 * width});
    const std::size_t function_count = functions_.size() / directions();
    const Direction direction{
        size,
        transpose(own(kRecurrence)),
        slice(biases, 0, width, 2 * width),
        inputs[kPeepholes].defined() ? widened(own(kPeepholes)) : Tensor(),
        std::span(functions_).subspan(number * function_count, function_count),
        limit_};
    const Tensor early_bias = where(less(iota(width), width - (cell_.adds_last_bias ? size : 0)),
                                    direction.recurrence_bias, 0);
    const Tensor fed =
        widened(matmul(x, transpose(own(kWeights)))) + (slice(biases, 0, 0, width) + early_bias);

    State state;
    for (int i = 0; i < cell_.state_count; ++i)
      state.push_back(own_or_zeros(kFirstHidden + i, {x.shape()[1], size}));
    Inputs results{
        as_type(unroll(direction, fed, inputs[kLengths], is_backward_[number], state), x.type())};
    for (Tensor& last : state) {
      // An empty sequence has no last state. ONNX Runtime gives zeros, as for its outputs.
      if (inputs[kLengths].defined())
        last = where(greater(unsqueeze(inputs[kLengths], {1}), 0), last, 0);
      results.push_back(as_type(last, x.type()));
    }
    return results;
  }

  // Past the end of its sequence, a row keeps its state and gives zeros.
  Tensor unroll(const Direction& direction, const Tensor& fed, const Tensor& lengths,
                bool is_backward, State& state) const {
    const std::int64_t steps = fed.shape()[0];
    if (steps == 0) return direction.gates(fed, 0);
    Inputs sequence(steps);
    for (std::int64_t i = 0; i < steps; ++i) {
      const std::int64_t time = is_backward ? steps - 1 - i : i;
      State next = cell_.step(direction, squeeze(slice(fed, 0, time, time + 1), {0}), state);
      Tensor hidden = next[0];
      if (lengths.defined()) {
        const Tensor is_live = greater(unsqueeze(lengths, {1}), time);
        hidden = where(is_live, hidden, 0);
        for (std::size_t k = 0; k < next.size(); ++k) next[k] = where(is_live, next[k], state[k]);
      }
      sequence[time] = unsqueeze(hidden, {0});
      state = std::move(next);
    }
    return steps == 1 ? sequence[0] : concat(sequence, 0);
  }

  Cell cell_;
  std::optional<std::int64_t> declared_size_;
  std::optional<float> limit_;
  bool is_batch_first_;
  std::vector<bool> is_backward_;  // For each direction.
  std::vector<GateFunction> functions_;
};

Lowering import_rnn(NodeReader& node) {
  const Step step = [](const Direction& d, const Tensor& fed, const State& state) {
    return State{d.activate(0, d.feedback(state[0], 0, 1) + fed)};
  };
  return RecurrentLayer(node, {1, 1, step}, {"Tanh"});
}

// The gates are update, reset and candidate.
Lowering import_gru(NodeReader& node) {
  const bool resets_late = node.flag("linear_before_reset", false);
  const Step step = [resets_late](const Direction& d, const Tensor& fed, const State& state) {
    const Tensor& hidden = state[0];
    const Tensor feedback = d.feedback(hidden, 0, resets_late ? 3 : 2);
    const Tensor update = d.activate(0, d.gates(feedback, 0) + d.gates(fed, 0));
    const Tensor reset = d.activate(0, d.gates(feedback, 1) + d.gates(fed, 1));
    const Tensor recalled = resets_late
                                ? reset * (d.gates(feedback, 2) + d.gates(d.recurrence_bias, 2))
                                : d.feedback(reset * hidden, 2, 1);
    return State{(1 - update) * d.activate(1, recalled + d.gates(fed, 2)) + update * hidden};
  };
  return RecurrentLayer(node, {3, 1, step, resets_late}, {"Sigmoid", "Tanh"});
}

// The gates are input, output, forget and candidate.
Lowering import_lstm(NodeReader& node) {
  const bool is_coupled = node.flag("input_forget", false);
  const Step step = [is_coupled](const Direction& d, const Tensor& fed, const State& state) {
    const Tensor sums = d.feedback(state[0], 0, 4) + fed;
    const auto gate = [&](int number, const Tensor& cell) {
      const Tensor sum = d.gates(sums, number);
      return d.activate(0, d.peepholes.defined() ? sum + d.gates(d.peepholes, number) * cell : sum);
    };
    const Tensor input = gate(0, state[1]);
    const Tensor forget = is_coupled ? 1 - input : gate(2, state[1]);
    const Tensor cell = forget * state[1] + input * d.activate(1, d.gates(sums, 3));
    return State{gate(1, cell) * d.functions[2](cell), cell};
  };
  return RecurrentLayer(node, {4, 2, step}, {"Sigmoid", "Tanh", "Tanh"});
}

}  // namespace

OperatorList recurrent_operators() {
  return {
      {"RNN", 1, {3, 6}, import_rnn},
      {"GRU", 1, {3, 6}, import_gru},
      {"LSTM", 1, {3, 8}, import_lstm},
  };
}

}  // namespace tercet::onnx
