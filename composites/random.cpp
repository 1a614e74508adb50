// The random operators. Their bits come from Threefry-2x32 with 20 rounds (Salmon and others,
// 2011), which needs only integer maps, and so is the same on every device. Its key is the graph's
// random state, and its counter an element's number beside the node's seed.
#include <bit>
#include <cmath>
#include <numbers>

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

using WordPair = std::array<Tensor, 2>;

WordPair threefry(const Tensor& key, WordPair x) {
  constexpr std::array<std::array<int, 4>, 2> kRotations{{{13, 15, 26, 6}, {17, 29, 16, 24}}};
  constexpr std::uint32_t kParity = 0x1BD11BDA;
  const auto key_word = [&](int i) { return reshape(slice(key, 0, i, i + 1), {}); };
  const std::array keys{key_word(0), key_word(1),
                        bitwise_xor(bitwise_xor(key_word(0), key_word(1)), kParity)};
  x = {x[0] + keys[0], x[1] + keys[1]};
  for (int group = 0; group < 5; ++group) {
    for (const int bits : kRotations[group % 2]) {
      x[0] = x[0] + x[1];
      x[1] = bitwise_xor(bitwise_or(shift_left(x[1], bits), shift_right(x[1], 32 - bits)), x[0]);
    }
    x = {x[0] + keys[(group + 1) % 3], x[1] + keys[(group + 2) % 3] + (group + 1)};
  }
  return x;
}

// Evenly spread over [0, 1), in steps of 2^-bits.
Tensor fractions_of(const Tensor& words, int bits = 24) {
  return cast(shift_right(words, 32 - bits), DataType::Float) * std::ldexp(1.0, -bits);
}

class Generator {
 public:
  /// Nodes with the same seed give the same bits, whatever the session's seed. One without is told
  /// from others by its result.
  explicit Generator(AttributeReader& node) {
    const std::optional<float> seed = node.real("seed");
    first_key_word_ = seed ? 2 : 0;
    stream_ = seed ? std::bit_cast<std::uint32_t>(*seed)
                   : ~static_cast<std::uint32_t>(node.first_result());
  }

  /// The state is the last of the inputs.
  WordPair words(const Inputs& inputs, const Shape& shape) const {
    check_info(SymbolicInfo{DataType::Uint32, shape});
    if (shape.product() > UINT32_MAX)
      fail(ErrorCode::Unsupported, "its result has more than {} elements", UINT32_MAX);
    return threefry(
        slice(inputs.back(), 0, first_key_word_, first_key_word_ + 2),
        {reshape(iota(shape.product(), DataType::Uint32), shape), Tensor::from({stream_}, {})});
  }

 private:
  int first_key_word_;
  std::uint32_t stream_;
};

std::optional<DataType> wanted_type(AttributeReader& node) {
  const std::optional<std::int64_t> number = node.integer("dtype");
  return number ? std::optional(data_type_from(*number)) : std::nullopt;
}

// From the words of each element, as float32 or the type that is wanted.
using Distribution = std::function<Tensor(const WordPair&, DataType)>;

Distribution uniform(AttributeReader& node) {
  return [low = node.real("low").value_or(0), high = node.real("high").value_or(1)](
             const WordPair& words, DataType type) {
    // A fraction with more bits than its type could round up to 1.
    const Tensor fractions = fractions_of(words[0], type == DataType::Float16    ? 11
                                                    : type == DataType::BFloat16 ? 8
                                                                                 : 24);
    return as_type(fractions, type == DataType::Double ? type : DataType::Float) *
               (static_cast<double>(high) - low) +
           low;
  };
}

// By Box and Muller's transform.
Distribution normal(AttributeReader& node) {
  return [centre = node.real("mean").value_or(0), scale = node.real("scale").value_or(1)](
             const WordPair& words, DataType /*type*/) {
    const Tensor radius = sqrt(log(1 - fractions_of(words[0])) * -2);
    return radius * cos((fractions_of(words[1]) - 0.5) * (2 * std::numbers::pi)) * scale + centre;
  };
}

template <Distribution (*distribution_of)(AttributeReader&), bool kIsLike>
Decomposition define_random(AttributeReader& node) {
  const Dims given_shape = kIsLike ? Dims() : Dims(required(node.integers("shape"), "shape"));
  return one_output([=, generator = Generator(node), distribution = distribution_of(node),
                     wanted = wanted_type(node)](const Inputs& inputs) {
    const DataType type = wanted.value_or(kIsLike ? inputs[0].type() : DataType::Float);
    operators::expect_type("the result", type, kFloats);
    return as_type(
        distribution(generator.words(inputs, kIsLike ? shape_of(inputs[0]) : Shape(given_shape)),
                     type),
        type);
  });
}

Decomposition define_bernoulli(AttributeReader& node) {
  return one_output(
      [generator = Generator(node), wanted = wanted_type(node)](const Inputs& inputs) {
        operators::expect_type("the input", inputs[0].type(), kFloats);
        const Tensor chances = widened(inputs[0]);
        const Tensor draws =
            as_type(fractions_of(generator.words(inputs, shape_of(chances))[0]), chances.type());
        return as_type(less(draws, chances), wanted.value_or(inputs[0].type()));
      });
}

// The class whose logit is the largest after Gumbel's noise is added.
Decomposition define_multinomial(AttributeReader& node) {
  const std::int64_t samples = node.integer("sample_size").value_or(1);
  const DataType type = wanted_type(node).value_or(DataType::Int32);
  operators::expect_type("the result", type, {DataType::Int32, DataType::Int64});
  return one_output([=, generator = Generator(node)](const Inputs& inputs) {
    const Shape shape = shape_of(inputs[0]);
    operators::expect_type("the input", inputs[0].type(), kFloats);
    if (shape.size() != 2) reject("the input has shape {}; it must have rank 2", shape);
    const Tensor logits = widened(unsqueeze(inputs[0], {1}));
    const Tensor draws =
        fractions_of(generator.words(inputs, {shape[0], samples, shape[1]})[0], 23) + 0x1p-24;
    return as_type(argmax(logits - as_type(log(-log(draws)), logits.type())), type);
  });
}

}  // namespace

Definitions random_operators() {
  Definitions definitions{
      {"RandomUniform", 1, {0, 0}, define_random<uniform, false>},
      {"RandomUniformLike", 1, {1, 1}, define_random<uniform, true>},
      {"RandomNormal", 1, {0, 0}, define_random<normal, false>},
      {"RandomNormalLike", 1, {1, 1}, define_random<normal, true>},
      {"Bernoulli", 15, {1, 1}, define_bernoulli},
      {"Multinomial", 7, {1, 1}, define_multinomial},
  };
  for (Definition& definition : definitions) definition.is_random = true;
  return definitions;
}

}  // namespace tercet::composites
