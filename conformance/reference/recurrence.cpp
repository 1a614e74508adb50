// The reference for Recurrence. Each number carries a bound on the error that a kernel may have
// made by then, so the bounds are useful only for weights under which errors die away.
#include <cmath>
#include <limits>

#include "conformance/reference/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

struct Running {
  Precise value = 0;
  Precise error = 0;
};

// One row of the batch.
class RecurrentRow {
 public:
  RecurrentRow(const Recurrence& op, const Inputs& inputs, std::int64_t row)
      : op_(op),
        inputs_(inputs),
        row_(row),
        rows_(inputs[0].shape()[1]),
        units_(inputs[1].shape()[0]),
        width_(inputs[1].shape()[1]),
        epsilon_(inputs[0].type() == DataType::Double ? std::numeric_limits<double>::epsilon()
                                                      : std::numeric_limits<float>::epsilon()),
        states_(inputs[2].shape()[0], Values(units_)) {
    for (std::int64_t i = 0; i < std::ssize(states_) * units_; ++i)
      states_[i / units_][i % units_] = {
          inputs[2].real((i / units_ * rows_ + row) * units_ + i % units_)};
  }

  Running state(std::int64_t number, std::int64_t unit) const { return states_[number][unit]; }

  void step(std::int64_t time) {
    const Array& live = inputs_.back();
    if (live.type() == DataType::Bool && live.integer(time * rows_ + row_) == 0) return;
    time_ = time;
    const Values hidden = states_[0];
    Values reset_hidden = hidden;
    for (std::int64_t unit = 0; unit < units_ && op_.cell == Cell::Gru; ++unit)
      reset_hidden[unit] = times(gate(0, sum(fed(1, unit), hidden, 1, unit)), hidden[unit]);
    for (std::int64_t unit = 0; unit < units_; ++unit) {
      states_[0][unit] = op_.cell == Cell::Plain ? gate(0, sum(fed(0, unit), hidden, 0, unit))
                         : states_.size() == 1   ? gru(hidden, reset_hidden, unit)
                                                 : lstm(hidden, unit);
    }
  }

 private:
  using Values = std::vector<Running>;

  Running rounded(Precise value, Precise error) const {
    return {value, error + epsilon_ * (std::abs(value) + error)};
  }
  Running plus(Running a, Running b) const { return rounded(a.value + b.value, a.error + b.error); }
  Running one_less(Running a) const { return rounded(1 - a.value, a.error); }
  Running times(Running a, Running b) const {
    return rounded(a.value * b.value,
                   std::abs(a.value) * b.error + (std::abs(b.value) + b.error) * a.error);
  }

  Precise fed(int gate, std::int64_t unit) const {
    return inputs_[0].real((time_ * rows_ + row_) * width_ + gate * units_ + unit);
  }
  Precise extra(int number, std::int64_t unit) const {
    return inputs_[3].real(number * units_ + unit);
  }

  Running sum(Precise start, const Values& factors, int gate, std::int64_t unit) const {
    Running total{start};
    Precise magnitude = std::abs(start);
    for (std::int64_t k = 0; k < units_; ++k) {
      const Precise weight = inputs_[1].real(k * width_ + gate * units_ + unit);
      total.value += factors[k].value * weight;
      total.error += factors[k].error * std::abs(weight);
      magnitude += std::abs(factors[k].value * weight);
    }
    total.error += margin_of(inputs_[0].type(), units_ + 1, static_cast<double>(magnitude));
    return total;
  }

  static Precise activation(const GateFunction& function, Precise x) {
    if (!function.has_activation) return x;
    switch (function.activation) {
      using enum ActivationOp;
      case Sigmoid: return 1 / (1 + std::exp(-x));
      case Tanh: return std::tanh(x);
      case Relu: return std::max<Precise>(x, 0);
      case Softsign: return x / (1 + std::abs(x));
      case HardSigmoid: return std::clamp<Precise>(function.alpha * x + function.beta, 0, 1);
      default: fail(ErrorCode::Unsupported, "this gate function has no reference");
    }
  }

  // Each is monotonic, and within 8 units of epsilon of its larger term.
  Running applied(int number, Running x) const {
    const GateFunction& function = op_.functions[number];
    x = times(x, {function.before});
    const Precise value = activation(function, x.value);
    const Precise spread = std::max(activation(function, x.value + x.error) - value,
                                    value - activation(function, x.value - x.error));
    const Running result{value,
                         spread + 8 * epsilon_ * (std::abs(value) + std::abs(function.beta))};
    return plus(times(result, {function.after}), {function.shift});
  }

  Running gate(int function, Running x) const {
    if (op_.clip) x.value = std::clamp<Precise>(x.value, -*op_.clip, *op_.clip);
    return applied(function, x);
  }

  Running gru(const Values& hidden, const Values& reset_hidden, std::int64_t unit) const {
    const auto own_gate = [&](int number) {
      return gate(0, sum(fed(number, unit), hidden, number, unit));
    };
    const Running argument =
        op_.cell == Cell::Gru
            ? sum(fed(2, unit), reset_hidden, 2, unit)
            : plus(times(own_gate(1), sum(extra(0, unit), hidden, 2, unit)), {fed(2, unit)});
    const Running update = own_gate(0);
    return plus(times(one_less(update), gate(1, argument)), times(update, hidden[unit]));
  }

  Running lstm(const Values& hidden, std::int64_t unit) {
    Running& cell = states_[1][unit];
    const auto own_gate = [&](int number) {
      const Running argument = sum(fed(number, unit), hidden, number, unit);
      return gate(
          0, op_.has_peepholes ? plus(argument, times({extra(number, unit)}, cell)) : argument);
    };
    const Running taken = own_gate(0);
    const Running kept = op_.cell == Cell::LstmWithOneGate ? one_less(taken) : own_gate(2);
    cell = plus(times(kept, cell), times(taken, gate(1, sum(fed(3, unit), hidden, 3, unit))));
    return times(own_gate(1), applied(2, cell));
  }

  const Recurrence& op_;
  const Inputs& inputs_;
  std::int64_t row_;
  std::int64_t rows_;
  std::int64_t units_;
  std::int64_t width_;
  Precise epsilon_;
  std::vector<Values> states_;
  std::int64_t time_ = 0;
};

}  // namespace

Expected evaluate(const Recurrence& op, const Inputs& inputs) {
  const Dims& first = inputs[2].shape();
  const std::int64_t times = inputs[0].shape()[0] + 1;
  Expected expected{Array({inputs[0].type(), {first[0], times, first[1], first[2]}})};
  std::vector<Running> states(expected.values.size());
  for (std::int64_t row = 0; row < first[1]; ++row) {
    RecurrentRow recurrence(op, inputs, row);
    for (std::int64_t time = 0; time < times; ++time) {
      if (time > 0) recurrence.step(time - 1);
      for (std::int64_t number = 0; number < first[0]; ++number) {
        for (std::int64_t unit = 0; unit < first[2]; ++unit)
          states[((number * times + time) * first[1] + row) * first[2] + unit] =
              recurrence.state(number, unit);
      }
    }
  }
  for (const auto& [value, error] : states) {
    if (inputs[0].type() == DataType::Double) {
      append_near(expected, value, error);
    } else {
      append(expected, static_cast<double>(value), static_cast<double>(error));
    }
  }
  return expected;
}

}  // namespace tercet::conformance
