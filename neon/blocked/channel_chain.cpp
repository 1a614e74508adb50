#include "neon/blocked/channel_chain.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/blocked/channel_chain.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/arithmetic-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

using ChainStep = blocked::ChannelChain::Step;
using Floats = Vector<float>;

constexpr std::int64_t kLanes = kVectorLanes<float>;
// Half of the registers, over which the cost of choosing an operator is spread.
constexpr int kRunPixels = HWY_TARGET == HWY_AVX2 ? 8 : 16;

// The bits of Greatest with a zero. x86 gives the second operand for a NaN or two zeros.
HWY_INLINE Floats rectify(Floats x, Floats zero) {
  return HWY_ARCH_X86 ? hn::Abs(hn::Max(zero, x)) : Greatest()(x, zero);
}

template <int kPixels>
struct PixelRun {
  template <class Function>
  HWY_INLINE void update(const ChainStep& step, std::int64_t first, Function function) {
    if (step.is_per_pixel) {
      const float* operand = step.operand + first * kLanes;
#pragma GCC unroll 16
      for (int p = 0; p < kPixels; ++p) {
        values[p] = function(values[p], hn::LoadU(Tag<float>(), operand + p * kLanes));
      }
    } else {
      const Floats operand = hn::LoadU(Tag<float>(), step.operand);
#pragma GCC unroll 16
      for (int p = 0; p < kPixels; ++p) values[p] = function(values[p], operand);
    }
  }

  HWY_INLINE void apply(const ChainStep& step, std::int64_t first) {
    switch (step.op) {
      case ElementOp::Add: return update(step, first, Plus());
      case ElementOp::Multiply: return update(step, first, Times());
      case ElementOp::Minimum: return update(step, first, Least());
      case ElementOp::Maximum: return update(step, first, Greatest());
      case ElementOp::Relu:
        return update(step, first, [](Floats x, Floats y) HWY_ATTR { return rectify(x, y); });
      case ElementOp::Divide:
        return update(step, first, [](Floats x, Floats y) HWY_ATTR { return hn::Div(x, y); });
      default:
        return update(step, first, [](Floats x, Floats y) HWY_ATTR { return hn::Sub(x, y); });
    }
  }

  Floats values[kPixels];
};

// Computes the whole runs in [first, end), and returns where they end.
template <int kPixels>
HWY_NOINLINE std::int64_t run_pixels(std::span<const ChainStep> steps, float* values,
                                     std::int64_t first, std::int64_t end) {
  for (; first + kPixels <= end; first += kPixels) {
    PixelRun<kPixels> run{};
#pragma GCC unroll 16
    for (int p = 0; p < kPixels; ++p) {
      run.values[p] = hn::LoadU(Tag<float>(), values + (first + p) * kLanes);
    }
    for (const ChainStep& step : steps) run.apply(step, first);
#pragma GCC unroll 16
    for (int p = 0; p < kPixels; ++p) {
      hn::StoreU(run.values[p], Tag<float>(), values + (first + p) * kLanes);
    }
  }
  return first;
}

void run_channel_chain(std::span<const ChainStep> steps, float* values, std::int64_t pixels) {
  std::int64_t done = run_pixels<kRunPixels>(steps, values, 0, pixels);
  done = run_pixels<4>(steps, values, done, pixels);
  run_pixels<1>(steps, values, done, pixels);
}

}  // namespace

auto channel_chain_function() { return &run_channel_chain; }

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(channel_chain_function);

namespace blocked {
namespace {

// Swapping the operands of these can change only which NaN results.
bool commutes(ElementOp op) {
  using enum ElementOp;
  return op == Add || op == Multiply || op == Minimum || op == Maximum;
}

// Which operand of an instruction joins the chain that ends at `last`.
std::optional<int> other_operand(const Instruction& instruction, int last) {
  const ElementOp op = instruction.op;
  const bool is_taken = commutes(op) || op == ElementOp::Subtract || op == ElementOp::Divide;
  if (is_taken && instruction.operands[0] == last) return instruction.operands[1];
  if (commutes(op) && instruction.operands[1] == last) return instruction.operands[0];
  return std::nullopt;
}

std::optional<View> as_vectors(const View& input, const Layer& layer) {
  const std::int64_t blocks = divide_up(layer.outputs(), layer.lanes);
  const std::optional<View> view =
      reshaped(input, {layer.images, blocks, layer.pixels(), layer.lanes});
  if (!view || view->strides[3] != 1) return std::nullopt;
  const bool has_run = layer.pixels() == 1 || view->strides[2] == layer.lanes;
  return has_run || view->strides[2] == 0 ? view : std::nullopt;
}

}  // namespace

ChannelChain::ChannelChain() : function_(HWY_DYNAMIC_DISPATCH(channel_chain_function)()) {}

std::optional<ChannelChain> ChannelChain::match(const Layer& layer, const KernelSpec& spec) {
  if (!spec.store || layer.type != DataType::Float || layer.output_block != layer.lanes) {
    return std::nullopt;
  }
  const std::span<const Instruction> all = spec.store->expression.instructions();
  ChannelChain chain;
  int last = -1;
  for (int index = 0; index < std::ssize(all); ++index) {
    const Instruction& instruction = all[index];
    if (instruction.type != DataType::Float) return std::nullopt;
    if (instruction.op == ElementOp::Input && instruction.immediate == 0 && last < 0) last = index;
    if (instruction.operand_count == 0) continue;
    const std::optional<int> other = other_operand(instruction, last);
    if (!other || chain.links_.size() == kMostLinks) return std::nullopt;
    last = index;

    const Instruction& operand = all[*other];
    Link& link = chain.links_.emplace_back(Link{instruction.op});
    if (operand.op == ElementOp::Constant) {
      link.constant.fill(std::bit_cast<float>(static_cast<std::uint32_t>(operand.immediate)));
      if (link.op == ElementOp::Maximum && operand.immediate == 0) link.op = ElementOp::Relu;
      continue;
    }
    if (operand.op != ElementOp::Input || operand.immediate == 0) return std::nullopt;
    const std::optional<View> view = as_vectors(spec.store->inputs[operand.immediate - 1], layer);
    if (!view) return std::nullopt;
    link.input = spec.inputs.size() + operand.immediate - 1;
    link.view = *view;
  }
  return last + 1 == std::ssize(all) ? std::optional(chain) : std::nullopt;
}

void ChannelChain::apply(const Bindings& bindings, std::int64_t image, std::int64_t block,
                         Range pixels, std::byte* values) const {
  std::array<Step, kMostLinks> steps;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Link& link = links_[i];
    steps[i] = {link.op, false, link.constant.data()};
    if (!link.input) continue;
    const Dims& strides = link.view.strides;
    steps[i].is_per_pixel = strides[2] != 0;
    steps[i].operand =
        reinterpret_cast<const float*>(bindings.inputs[*link.input]->host_data()) +
        (link.view.offset + image * strides[0] + block * strides[1] + pixels.first * strides[2]);
  }
  function_(std::span(steps).first(links_.size()), reinterpret_cast<float*>(values), pixels.count);
}

}  // namespace blocked
}  // namespace tercet::neon
#endif
