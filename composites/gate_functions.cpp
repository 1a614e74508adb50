#include "composites/gate_functions.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

// activation_alpha and activation_beta each have a value only for the functions that take one.
class ParameterList {
 public:
  ParameterList(AttributeReader& node, std::string_view name)
      : values_(node.reals(name).value_or(std::vector<float>())) {}

  float take(float fallback) { return next_ < values_.size() ? values_[next_++] : fallback; }

 private:
  std::vector<float> values_;
  std::size_t next_ = 0;
};

GateFunction function_named(std::string_view given, ParameterList& alphas, ParameterList& betas) {
  std::string name(given);
  std::transform(name.begin(), name.end(), name.begin(),
                 [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  using enum ActivationOp;
  if (name == "relu") return {true, Relu};
  if (name == "tanh") return {true, Tanh};
  if (name == "sigmoid") return {true, Sigmoid};
  if (name == "softsign") return {true, Softsign};
  if (name == "softplus") return {true, Softplus};
  if (name == "elu") return {true, Elu, alphas.take(1)};
  if (name == "leakyrelu") return {true, LeakyRelu, alphas.take(0.01F)};
  if (name == "thresholdedrelu") return {true, ThresholdedRelu, alphas.take(1)};
  if (name == "hardsigmoid") return {true, HardSigmoid, alphas.take(0.2F), betas.take(0.5F)};
  if (name == "affine")
    return {.has_activation = false, .after = alphas.take(1), .shift = betas.take(0)};
  if (name == "scaledtanh")
    return {.activation = Tanh, .before = betas.take(1), .after = alphas.take(1)};
  fail(ErrorCode::InvalidFile, "there is no activation {}", quote(given));
}

}  // namespace

std::vector<GateFunction> read_gate_functions(AttributeReader& node, int directions,
                                              std::initializer_list<std::string_view> defaults) {
  const std::size_t count = directions * defaults.size();
  std::vector<std::string_view> names =
      node.texts("activations").value_or(std::vector<std::string_view>());
  if (names.empty()) {
    while (names.size() < count) names.insert(names.end(), defaults);
  }
  // RNN's own default lists two directions, and exporters copy it.
  if (names.size() != count && names.size() != 2 * defaults.size())
    fail(ErrorCode::InvalidFile, "activations has {} names; it must have {}", names.size(), count);
  ParameterList alphas(node, "activation_alpha");
  ParameterList betas(node, "activation_beta");
  std::vector<GateFunction> functions;
  functions.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    functions.push_back(function_named(names[i], alphas, betas));
  return functions;
}

}  // namespace tercet::composites
