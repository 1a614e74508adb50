// The operators of the domain com.microsoft that stand for a few standard ones. They are taken
// apart, since a session fuses by itself.
#include "composites/families.hpp"
#include "composites/integer_products.hpp"
#include "composites/registry.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

Tensor plus_any(const Tensor& x, const Tensor& addend) { return addend.defined() ? x + addend : x; }

// The standard operator of that name, with the `parameters` as its alpha, beta or bounds.
Decomposition activation_named(std::string_view name,
                               std::span<const std::optional<float>> parameters) {
  if (name.empty()) return [](const Inputs& inputs) { return inputs; };
  constexpr std::int64_t kOpsetWithBounds = 10;
  const Definition& definition = definition_of(name);
  if (definition.inputs.required != 1 || definition.is_random)
    fail(ErrorCode::InvalidFile, "{} is no activation", quote(name));
  const std::array names = name == "Clip" ? std::array{"min", "max"}
                                          : std::array{"alpha", name == "Selu" ? "gamma" : "beta"};
  Attributes attributes;
  for (std::size_t i = 0; i < std::min(names.size(), parameters.size()); ++i) {
    if (const std::optional<float> parameter = parameters[i])
      attributes.push_back({names[i], *parameter});
  }
  AttributeReader reader(attributes, kOpsetWithBounds);
  DecompositionSteps steps = definition.steps(reader);
  if (!steps.counts.empty()) fail(ErrorCode::InvalidFile, "{} is no activation", quote(name));
  return std::move(steps.last);
}

Decomposition define_fused_conv(AttributeReader& node) {
  const std::vector<float> given = node.reals("activation_params").value_or(std::vector<float>());
  const Decomposition activation =
      activation_named(node.text("activation").value_or(""),
                       std::vector<std::optional<float>>(given.begin(), given.end()));
  return [=, conv = definition_of("Conv").steps(node).last](const Inputs& inputs) {
    return activation({plus_any(conv(inputs)[0], optional_input(inputs, 3))});
  };
}

Decomposition define_fused_gemm(AttributeReader& node) {
  const std::optional<float> gamma = node.real("activation_gamma");
  const std::optional<float> beta = node.real("activation_beta");
  const Decomposition activation =
      activation_named(node.text("activation").value_or(""),
                       std::array{node.real("activation_alpha"), gamma ? gamma : beta});
  return [=, gemm = definition_of("Gemm").steps(node).last](const Inputs& inputs) {
    return activation(gemm(inputs));
  };
}

// With `moves_rows`, its first axis is that of the rows, and the batch's follow.
Tensor as_factor(const Tensor& x, bool moves_rows, bool is_transposed) {
  if (x.rank() < 2 || (!moves_rows && !is_transposed)) return x;
  Dims order;
  for (int axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  if (moves_rows) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (is_transposed) std::swap(order[x.rank() - 2], order.back());
  return transpose(x, order);
}

Decomposition define_fused_matmul(AttributeReader& node) {
  const float alpha = node.real("alpha").value_or(1);
  const std::array moves_rows{node.flag("transBatchA", false), node.flag("transBatchB", false)};
  const std::array transposes{node.flag("transA", false), node.flag("transB", false)};
  return one_output([=](const Inputs& inputs) {
    // A 16-bit product could overflow before it is scaled.
    const auto factor = [&](int i) {
      return as_factor(alpha == 1 ? inputs[i] : widened(inputs[i]), moves_rows[i], transposes[i]);
    };
    const Tensor product = matmul(factor(0), factor(1));
    return alpha == 1 ? product : as_type(product * alpha, inputs[0].type());
  });
}

template <Tensor (*activation)(const Tensor&)>
Decomposition define_biased(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    return activation(plus_any(inputs[0], optional_input(inputs, 1)));
  });
}

Decomposition define_quick_gelu(AttributeReader& node) {
  return one_output([alpha = node.real("alpha").value_or(1.702F)](const Inputs& inputs) {
    return swish(inputs[0], alpha);
  });
}

template <bool kIsSimplified>
Decomposition define_skip_norm(AttributeReader& node) {
  const auto names = [&](int output) {
    return output < node.output_count() && node.names_output(output);
  };
  return [epsilon = node.real("epsilon").value_or(1e-12F),
          gives_statistics = names(1) || names(2)](const Inputs& inputs) {
    const Tensor sum =
        plus_any(inputs[0] + inputs[1], optional_input(inputs, kIsSimplified ? 3 : 4));
    const Tensor result =
        kIsSimplified ? rms_norm(sum, inputs[2], {-1}, epsilon)
                      : layer_norm(sum, inputs[2], optional_input(inputs, 3), {-1}, epsilon);
    if (!gives_statistics) return Inputs{result, {}, {}, sum};
    const Tensor wide = as_type(sum, DataType::Float);
    const Tensor centre = mean(wide, {-1}, true);
    const Tensor distances = kIsSimplified ? wide : wide - centre;
    return Inputs{result, centre, recip(sqrt(mean(distances * distances, {-1}, true) + epsilon)),
                  sum};
  };
}

Decomposition define_embedding_norm(AttributeReader& node) {
  enum Input : std::uint8_t {
    kWords,
    kSegments,
    kWordTable,
    kPositionTable,
    kSegmentTable,
    kScale,
    kBias,
    kMask,
    kPositions,
    kCount
  };
  node.ignore("mask_index_type");
  return [epsilon = node.real("epsilon").value_or(1e-12F)](Inputs inputs) {
    inputs.resize(kCount);
    if (inputs[kWords].rank() != 2)
      reject("input_ids has shape {}; it must have rank 2", inputs[kWords].shape());
    const Shape shape = shape_of(inputs[kWords]);
    Tensor sums = gather(inputs[kWordTable], inputs[kWords]) +
                  gather(inputs[kPositionTable],
                         inputs[kPositions].defined() ? inputs[kPositions] : iota(shape[1]));
    if (inputs[kSegments].defined()) sums = sums + gather(inputs[kSegmentTable], inputs[kSegments]);
    const Tensor lengths = inputs[kMask].defined()
                               ? sum(cast(equal(inputs[kMask], 1), DataType::Int32), {1})
                               : expand(scalar(0, DataType::Int32), {shape[0]});
    return Inputs{layer_norm(sums, inputs[kScale], inputs[kBias], {-1}, epsilon), lengths, sums};
  };
}

// The inputs are those of MatMulIntegerToFloat.
Tensor scaled_integer_product(Inputs inputs) {
  enum Input : std::uint8_t { kA, kB, kAScale, kBScale, kAZero, kBZero, kBias, kCount };
  inputs.resize(kCount);
  const Tensor sums = integer_matmul(inputs[kA], inputs[kB],
                                     per_tensor(inputs[kAZero], "a_zero_point"), inputs[kBZero]);
  const Tensor product =
      cast(sums, DataType::Float) * (widened(inputs[kAScale]) * widened(inputs[kBScale]));
  return as_type(inputs[kBias].defined() ? product + widened(inputs[kBias]) : product,
                 inputs[kAScale].type());
}

Decomposition define_dynamic_product(AttributeReader& node) {
  return one_output(
      [quantizer = definition_of("DynamicQuantizeLinear").steps(node).last](const Inputs& inputs) {
        const Inputs a = quantizer({inputs[0]});
        return scaled_integer_product({a[0], inputs[1], a[1], inputs[2], a[2],
                                       optional_input(inputs, 3), optional_input(inputs, 4)});
      });
}

// It dequantises the weights, and so is nearer to the LSTM that it came from than one that also
// rounds each step's input.
Decomposition define_quantized_lstm(AttributeReader& node) {
  constexpr int kFirstScale = 8;
  return [lstm = definition_of("LSTM").steps(node).last](Inputs inputs) {
    if (inputs.size() < kFirstScale + 4)
      fail(ErrorCode::InvalidFile, "the weights' scales and zero points are missing");
    for (const int weights : {1, 2}) {
      const auto parameter = [&](int which) {
        const Tensor& given = inputs[kFirstScale + 2 * (weights - 1) + which];
        return unsqueeze(given, given.rank() == 1 ? Dims{1, 2} : Dims{1});
      };
      inputs[weights] =
          transpose(dequantize(inputs[weights], parameter(0), parameter(1)), {0, 2, 1});
    }
    inputs.resize(kFirstScale);
    return lstm(inputs);
  };
}

}  // namespace

Definitions fused_operators() {
  return {
      {"FusedConv", 1, {2, 4}, define_fused_conv},
      {"FusedGemm", 1, {2, 3}, define_fused_gemm},
      {"FusedMatMul", 1, {2, 2}, define_fused_matmul},
      {"Gelu", 1, {1, 1}, define_biased<gelu>},
      {"BiasGelu", 1, {2, 2}, define_biased<gelu>},
      {"FastGelu", 1, {1, 2}, define_biased<gelu_tanh>},
      {"QuickGelu", 1, {1, 1}, define_quick_gelu},
      {"SkipLayerNormalization", 1, {3, 5}, define_skip_norm<false>},
      {"SkipSimplifiedLayerNormalization", 1, {3, 4}, define_skip_norm<true>},
      {"EmbedLayerNormalization", 1, {1, 9}, define_embedding_norm},
      {"MatMulIntegerToFloat",
       1,
       {4, 7},
       [](AttributeReader& /*node*/) { return one_output(scaled_integer_product); }},
      {"DynamicQuantizeMatMul", 1, {3, 5}, define_dynamic_product},
      {"DynamicQuantizeLSTM", 1, {3, 12}, define_quantized_lstm},
  };
}

}  // namespace tercet::composites
