// The activations that are formulas. Those with a row in the table are in elementwise.cpp.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum ActivationOp;

constexpr auto kUsual = std::to_array<Activation>({{LeakyRelu, 0.01F},
                                                   {Elu, 1},
                                                   {Selu, 1.67326319F, 1.05070102F},
                                                   {Celu, 2},
                                                   {HardSigmoid, 0.2F, 0.5F},
                                                   {HardSwish},
                                                   {Gelu},
                                                   {GeluTanh},
                                                   {Swish, 1},
                                                   {Mish},
                                                   {Softplus},
                                                   {Softsign},
                                                   {ThresholdedRelu, 1},
                                                   {Shrink, 0.5F, 1.5F}});

// Most of these take another formula, which is the same for every type. Float64 costs no shader.
constexpr auto kUnusual = std::to_array<Activation>({{LeakyRelu, 0},
                                                     {LeakyRelu, 3},
                                                     {LeakyRelu, -0.5F},
                                                     {Elu, -2.5F},
                                                     {Celu, 0.3F},
                                                     {Celu, -1.5F},
                                                     {HardSigmoid, 0, 0.25F},
                                                     {HardSigmoid, -3, 7},
                                                     {Swish, 0},
                                                     {Swish, 1.702F},
                                                     {Swish, -0.5F},
                                                     {ThresholdedRelu, -2},
                                                     {Shrink, -1, 0.25F}});

void add_values(CaseList& list, const Activation& op, DataType type, std::string_view prefix) {
  const auto add = [&](std::string_view label, std::int64_t size, const Fill& fill) {
    list.add(op, fmt::format("{}{}", prefix, label), {{{type, {size}}, fill}});
  };
  std::vector<Bits> edges = size_of(type) >= 4 ? function_edges(type) : special_values(type);
  for (const double corner : {3.0, static_cast<double>(op.alpha)}) {
    for (const Bits bits : bits_of(type, {corner, -corner}))
      edges.insert(edges.end(), {bits - 1, bits, bits + 1});
  }
  // An emulator is slow at the long double of float64's reference.
  const std::int64_t count = type == DataType::Double ? 259 : 4099;
  add("edges", std::ssize(edges), cycle(edges));
  add("any_bits", count, any_bits());
  add("any_magnitude", count, any_magnitude());
  add("around_the_bend", count, between(-8, 8));
}

}  // namespace

void add_activation_cases(CaseList& list) {
  for (const Activation& op : kUsual) {
    for (const DataType type : kFloats.members()) add_values(list, op, type, "");
  }
  for (const Activation& op : kUnusual) {
    add_values(list, op, DataType::Double, fmt::format("alpha_{}_", op.alpha));
  }
  list.add(Activation{HardSwish}, "transposed",
           {{{DataType::Float, {3, 5, 7}}, between(-4, 4), Spacing::Transposed}});
}

}  // namespace tercet::conformance
