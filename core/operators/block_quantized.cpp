#include <numeric>

#include "core/base/fail.hpp"
#include "core/kernels/quantized_weights.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet::operators {

SymbolicInfo infer(const BlockQuantizedMatMul& op, Infos inputs) {
  expect_input_count(inputs, 3, 4);
  if (op.bits != 4 && op.bits != 8) reject("bits is {}; it must be 4 or 8", op.bits);
  const SymbolicInfo& a = inputs[0];
  const SymbolicInfo& codes = inputs[kCodesInput];
  expect_type("a", a.type, {DataType::Float});
  const bool has_floats = op.float_codes != DataType::Undefined;
  if (has_floats && (!kSignedNarrowFloats.contains(op.float_codes) ||
                     bits_in(op.float_codes) != op.bits || op.rounding != RowRounding::None))
    reject("codes of {} need as many bits, and no rounding", op.float_codes);
  expect_type("the codes", codes.type,
              op.bits == 4 || has_floats ? TypeSet{DataType::Uint8} : kByteIntegers);
  if (a.shape.size() != 2 || codes.shape.size() != 3)
    reject("a has shape {} and the codes {}; their ranks must be 2 and 3", a.shape, codes.shape);
  const Extent blocks = codes.shape[1];
  const Extent block = codes.shape[2] * (8 / op.bits);
  if (block == 0 || (blocks > 1 && block % kBlockUnit != 0))
    reject("a block has {} terms; it must have a positive multiple of {}", block, kBlockUnit);
  if (blocks != (a.shape[1] + block - 1) / block)
    reject("a has shape {}, but the codes have {} blocks of {} terms", a.shape, blocks, block);
  const SymbolicInfo per_block{DataType::Float, {codes.shape[0], blocks}};
  for (std::size_t input = kScalesInput; input < inputs.size(); ++input) {
    if (inputs[input] != per_block) {
      reject("the {} are {}; they must be {}", input == kScalesInput ? "scales" : "zero points",
             inputs[input], per_block);
    }
  }
  return {DataType::Float, {a.shape[0], codes.shape[0]}};
}

Launches lower(const BlockQuantizedMatMul& op, Views inputs, const View& output) {
  if (inputs[0].size() == 0) return only(fill_launch(0, output));
  Launch launch{{BlockQuantizedMatMulPrimitive{op}, {inputs.begin(), inputs.end()}, output},
                std::vector<int>(inputs.size())};
  std::iota(launch.sources.begin(), launch.sources.end(), 0);
  return only(std::move(launch));
}

}  // namespace tercet::operators
