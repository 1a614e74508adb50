#include "shaders/reduce/rule.hpp"

#include <array>
#include <string_view>

#include "core/base/fail.hpp"
#include "shaders/expression/expression_code.hpp"

namespace tercet::shaders {

using enum Reduction;

ReduceRule::ReduceRule(const ReducePrimitive& reduce, const KernelSpec& spec)
    : reduce_(reduce),
      type_(spec.inputs[0].type),
      terms_(spec.inputs[0].size() / spec.output.size()) {}

std::string ReduceRule::name() const {
  return fmt::format("{}_{}", tercet::name_of(reduce_.reduction), type_);
}

bool ReduceRule::finds_index() const {
  return reduce_.reduction == ArgMin || reduce_.reduction == ArgMax;
}

bool ReduceRule::is_total() const {
  return reduce_.reduction == Sum || reduce_.reduction == Mean || reduce_.reduction == Product;
}

DataType ReduceRule::partial_type() const {
  return is_total() && kFloats.contains(type_) ? DataType::Float : type_;
}

std::string ReduceRule::code(DataType from, DataType to) const {
  const std::string store =
      fmt::format("#include \"reduce/store_results.shader\" bytes={}\n", size_of(to));
  if (is_total()) return total_code(from, to) + store;

  const bool is_float = kFloats.contains(from);
  const std::string keys = fmt::format(
      "#include \"reduce/keys.shader\" bytes={} is_float={:d} is_bool={:d} format=FORMAT_{}\n",
      size_of(from), is_float, from == DataType::Bool, is_float ? float_suffix(from) : "none");
  if (finds_index()) {
    return fmt::format("{}#include \"reduce/arg.shader\" bytes={} index_bytes={}\n", keys,
                       size_of(from), size_of(to));
  }
  return fmt::format("{}#include \"reduce/extreme.shader\" bytes={}\n{}", keys, size_of(from),
                     store);
}

std::string ReduceRule::total_code(DataType from, DataType to) const {
  const int identity = reduce_.reduction == Product ? 1 : 0;
  const std::string_view operation = reduce_.reduction == Product ? "multiply" : "add";
  if (!kFloats.contains(from)) {
    return fmt::format(
        "#include \"reduce/integer_total.shader\" bytes={} combine={} identity={}u\n",
        size_of(from), operation, identity);
  }
  // A bfloat16 subnormal is a float32 subnormal, and must not be flushed.
  const bool keeps_subnormals = type_ == DataType::BFloat16;
  return fmt::format(
      "{}#include \"reduce/float_total.shader\" from={} to={} combine={} identity={}.0f\n",
      keeps_subnormals ? "#include \"expression/float_arithmetic.shader\"\n" : "",
      float_suffix(from), float_suffix(to),
      keeps_subnormals ? fmt::format("{}_f32", operation) : fmt::format("native_{}", operation),
      identity);
}

std::uint64_t ReduceRule::key_flip() const {
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * size_of(type_));
  const std::uint64_t sign_bit = kSignedIntegers.contains(type_) ? all_bits ^ (all_bits >> 1) : 0;
  return reduce_.reduction == Min || reduce_.reduction == ArgMin ? sign_bit ^ all_bits : sign_bit;
}

void ReduceRule::add_parameters(Parameters& parameters, bool is_first_pass,
                                bool is_last_pass) const {
  if (is_total()) {
    const bool divides = reduce_.reduction == Mean && is_last_pass;
    parameters.add("mean_divisor", divides ? element_bits(DataType::Float, terms_) : 0);
    return;
  }
  parameters.add_pair("key_flip", key_flip());
  parameters.add("rank_flip", reduce_.select_last_index ? 0 : -1);
  parameters.add("is_first_pass", is_first_pass);
  parameters.add("is_last_pass", is_last_pass);
}

}  // namespace tercet::shaders
