// Each sum starts from the bias and takes its terms in the order of the weights, channel by channel
// and tap by tap, as in gemm/convolution.cpp. So the two give the same bits, whatever the blocks.
#include <optional>

#include "neon/blocked/tile_input.hpp"
#include "neon/blocked/tile_output.hpp"
#include "neon/families.hpp"
#include "neon/gemm/panels.hpp"
#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon {
namespace blocked {
namespace {

// A block of terms has weights that stay in the first-level cache for a whole tile: 32 KB beside
// AVX-512, and otherwise 16 KB. It holds whole runs.
std::int64_t block_terms(const Layer& layer, int run) {
  return std::min(layer.terms(), gemm::even_part(layer.terms(), layer.lanes > 8 ? 128 : 256, run));
}

// The weights or the bias, with a column for each output channel of a batch.
gemm::Panels parameter_panels(int input, const KernelSpec& spec, const Layer& layer,
                              std::int64_t block_depth, gemm::ScratchLayout& layout) {
  const std::int64_t batches = layer.outputs() / layer.batch_outputs;
  View view = spec.inputs[input];
  view.shape[0] = layer.batch_outputs;
  view.shape.insert(0, batches);
  view.strides.insert(0, view.strides[0] * layer.batch_outputs);
  const gemm::PanelShape shape{batches, view.size() / layer.outputs(), layer.batch_outputs,
                               layer.panel_outputs, layer.lanes};
  return {gemm::transposed(gemm::strided_operand(input, view, 1)),
          input,
          spec,
          shape,
          block_depth,
          layout};
}

class TileComputer {
 public:
  TileComputer(const ConvolutionPrimitive& convolution, const KernelSpec& spec)
      : layer_(convolution, spec, accumulator_),
        tiling_(layer_),
        input_(layer_, tiling_, layout_),
        block_terms_(block_terms(layer_, input_.run())),
        output_(layer_, tiling_, spec, layout_),
        weights_(parameter_panels(1, spec, layer_, block_terms_, layout_)) {
    if (spec.inputs.size() > 2) bias_ = parameter_panels(2, spec, layer_, 1, layout_);
  }

  KernelTraits traits() const {
    return {.name = output_.kernel_name(),
            .items = tiling_.item_count(),
            .grain = divide_up(gemm::kThreadWork, tiling_.item_work()),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  void add_packings(Routine& routine) const {
    weights_.add_packing(routine);
    if (bias_) bias_->add_packing(routine);
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    gemm::Storer::Writer stores(output_.storer(), bindings, scratch);
    TileInput::Held held;
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      const Tile tile = tiling_.tile(item);
      const TileOutput::Writer writer(output_, tile, stores, scratch);
      const std::int64_t end = std::min(tile.channels.end(), layer_.outputs());
      for (std::int64_t next = tile.channels.first; next < end;) {
        const std::int64_t batch = next / layer_.batch_outputs;
        const std::int64_t panel = next % layer_.batch_outputs / layer_.panel_outputs;
        const Range columns = gemm::parts(panel, 1, layer_.panel_outputs, layer_.batch_outputs);
        const Range channels{batch * layer_.batch_outputs + columns.first, columns.count};
        const std::byte* input =
            input_.fetch(bindings, tile, layer_.is_depthwise ? panel : batch, held, scratch);
        sum_panel(bindings, {input, output_.lines_of(tile), batch, columns},
                  writer.sums_of(channels), scratch);
        writer.take(channels);
        next = channels.end();
      }
      writer.finish(bindings);
    }
  }

 private:
  struct Panel {
    const std::byte* input;
    Lines lines;
    std::int64_t batch;
    Range columns;
  };

  void sum_panel(const Bindings& bindings, const Panel& panel, const Blocks& sums,
                 std::byte* scratch) const {
    const std::int64_t vector_bytes = layer_.lanes * kFloatBytes;
    const Source first_sums =
        bias_ ? Source{bias_->fetch(bindings, {panel.batch, {0, 1}, panel.columns}, scratch).data,
                       vector_bytes, 0}
              : gemm::zeros();
    Accumulation job;
    job.input = panel.input;
    job.run = input_.run();
    job.line_pixels = std::min(tiling_.columns, panel.lines.pixels);
    job.vectors = divide_up(panel.columns.count, layer_.lanes);
    for (std::int64_t k = 0; k < layer_.terms(); k += block_terms_) {
      const Range terms{k, std::min(block_terms_, layer_.terms() - k)};
      job.terms = input_.terms().subspan(terms.first, terms.count);
      job.weights = weights_.fetch(bindings, {panel.batch, terms, panel.columns}, scratch);
      for (std::int64_t line = 0; line < panel.lines.count; ++line) {
        job.pixels = input_.pixels().subspan(line * tiling_.columns, panel.lines.pixels);
        job.sums = {sums.at(0, line), sums.block_step, vector_bytes};
        job.start = k == 0 ? first_sums : job.sums.read_only();
        (layer_.is_depthwise ? accumulator_.depthwise : accumulator_.dense)(job);
      }
    }
  }

  Accumulator accumulator_ = accumulator();
  Layer layer_;
  Tiling tiling_;
  gemm::ScratchLayout layout_;
  TileInput input_;
  std::int64_t block_terms_;
  TileOutput output_;
  gemm::Panels weights_;
  std::optional<gemm::Panels> bias_;
};

class ConvolutionKernel final : public DeviceKernel {
 public:
  explicit ConvolutionKernel(TileComputer tiles)
      : DeviceKernel(tiles.traits()), tiles_(std::move(tiles)) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    tiles_.run(bindings, window, scratch.data());
  }

 private:
  TileComputer tiles_;
};

}  // namespace
}  // namespace blocked

Routine prepare(const BlockedConvolutionPrimitive& convolution, const KernelSpec& spec) {
  blocked::TileComputer tiles(convolution.options, spec);
  Routine routine;
  tiles.add_packings(routine);
  routine.kernels.push_back(std::make_unique<blocked::ConvolutionKernel>(std::move(tiles)));
  return routine;
}

}  // namespace tercet::neon
