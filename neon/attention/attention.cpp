// Attention, whose work items are tiles of rows. A few rows with many keys would be too few items,
// so those take the keys in chunks, which a second kernel merges.
#include <algorithm>
#include <cmath>
#include <limits>

#include "neon/attention/tile_attender.hpp"
#include "neon/families.hpp"
#include "neon/product/tile.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace attention {
namespace {

using product::divide_up;

constexpr std::int64_t kChunkKeys = 2 * kBlockKeys;

// Each tile transposes the keys anew, so tiles are as tall as leaves work for several threads.
std::int64_t tile_rows_for(const AttentionShape& shape) {
  constexpr std::int64_t kEnoughTiles = 8;
  std::int64_t most = 16 * kStripRows;
  while (most > 2 * kStripRows &&
         shape.batches * shape.key_heads * divide_up(shape.rows(), most) < kEnoughTiles)
    most /= 2;
  return shape.rows() <= most ? shape.rows() : product::even_part(shape.rows(), most, kStripRows);
}

// Where the results go, and the partial results of chunks: the largest score, the total and the
// sums.
class Results {
 public:
  Results(const Attention& op, const KernelSpec& spec)
      : shape(spec),
        chunks(shape.rows() <= kFewRows ? divide_up(shape.keys, kChunkKeys) : 1),
        undefined_rows_(op.undefined_rows),
        offset_(spec.output.offset) {}

  std::int64_t count() const { return shape.batches * shape.key_heads * shape.rows(); }
  std::int64_t number_of(const Row& row) const {
    return (row.batch * shape.queries + row.query) * shape.key_heads * shape.group + row.head;
  }

  std::size_t workspace_bytes() const {
    return chunks > 1 ? count() * chunks * (2 + shape.width) * sizeof(float) : 0;
  }
  float* partial(const Bindings& bindings, std::int64_t number, std::int64_t chunk) const {
    return reinterpret_cast<float*>(bindings.workspace->host_data()) +
           (number * chunks + chunk) * (2 + shape.width);
  }
  float* output(const Bindings& bindings, std::int64_t number) const {
    return reinterpret_cast<float*>(bindings.output->host_data()) + offset_ + number * shape.width;
  }

  void finish(const float* sums, float total, float* to) const {
    if (total > 0) return functions.scale(sums, 1 / total, to, shape.width);
    const bool is_zero = undefined_rows_ == UndefinedRows::Zero ||
                         (undefined_rows_ == UndefinedRows::ZeroIfMasked && total == 0);
    std::fill_n(to, shape.width, is_zero ? 0 : std::numeric_limits<float>::quiet_NaN());
  }

  AttentionShape shape;
  std::int64_t chunks;
  RowFunctions functions = row_functions();

 private:
  UndefinedRows undefined_rows_;
  std::int64_t offset_;
};

class TileWorker {
 public:
  TileWorker(const Attention& op, const KernelSpec& spec)
      : results_(op, spec),
        tile_rows_(tile_rows_for(results_.shape)),
        tiles_(divide_up(results_.shape.rows(), tile_rows_)),
        chunk_keys_(results_.chunks > 1 ? kChunkKeys : results_.shape.keys),
        attender_(op, spec, tile_rows_) {}

  KernelTraits traits() const {
    const AttentionShape& shape = results_.shape;
    return {.name = "attention_float32",
            .items = shape.batches * results_.chunks * shape.key_heads * tiles_,
            .grain = divide_up(product::kThreadWork,
                               (tile_rows_ + 4) * chunk_keys_ * (shape.depth + shape.width)),
            .scratch_bytes = attender_.scratch_bytes(),
            .is_parallelisable = true};
  }

  // The heads of one chunk are neighbours, as they are in a cache's memory.
  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    const AttentionShape& shape = results_.shape;
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      std::int64_t batch = item;
      const Range rows =
          product::parts(product::take_digit(batch, tiles_), 1, tile_rows_, shape.rows());
      const std::int64_t head = product::take_digit(batch, shape.key_heads);
      const std::int64_t chunk = product::take_digit(batch, results_.chunks);
      store(attender_.attend(bindings.inputs, batch * shape.key_heads + head, rows,
                             product::parts(chunk, 1, chunk_keys_, shape.keys), scratch),
            chunk, bindings);
    }
  }

 private:
  void store(const TileAttender::State& state, std::int64_t chunk, const Bindings& bindings) const {
    for (std::int64_t i = 0; i < std::ssize(state.rows); ++i) {
      const std::int64_t number = results_.number_of(state.rows[i]);
      const float* const sums = state.sums + i * state.sums_pitch;
      if (results_.chunks == 1) {
        results_.finish(sums, state.totals[i], results_.output(bindings, number));
        continue;
      }
      float* const partial = results_.partial(bindings, number, chunk);
      partial[0] = state.largest[i];
      partial[1] = state.totals[i];
      std::copy_n(sums, results_.shape.width, partial + 2);
    }
  }

  Results results_;
  std::int64_t tile_rows_;
  std::int64_t tiles_;
  std::int64_t chunk_keys_;
  TileAttender attender_;
};

struct ChunkMerger {
  KernelTraits traits() const {
    return {.name = "attention_float32_merge",
            .items = results.count(),
            .grain = divide_up(product::kThreadWork, 4 * results.chunks * results.shape.width),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* /*scratch*/) const {
    for (std::int64_t number = window.begin; number < window.end; ++number) {
      float largest = std::numeric_limits<float>::lowest();
      for (std::int64_t chunk = 0; chunk < results.chunks; ++chunk)
        largest = std::max(largest, *results.partial(bindings, number, chunk));
      float* const sums = results.output(bindings, number);
      std::fill_n(sums, results.shape.width, 0.0F);
      float total = 0;
      for (std::int64_t chunk = 0; chunk < results.chunks; ++chunk) {
        const float* const partial = results.partial(bindings, number, chunk);
        const float factor = std::exp(partial[0] - largest);
        total += factor * partial[1];
        results.functions.add_scaled(partial + 2, factor, sums, results.shape.width);
      }
      results.finish(sums, total, sums);
    }
  }

  Results results;
};

}  // namespace
}  // namespace attention

Routine prepare(const AttentionPrimitive& attention, const KernelSpec& spec) {
  const attention::Results results(attention.options, spec);
  Routine routine{{}, results.workspace_bytes()};
  routine.kernels.push_back(kernel_of(attention::TileWorker(attention.options, spec)));
  if (results.chunks > 1) routine.kernels.push_back(kernel_of(attention::ChunkMerger{results}));
  return routine;
}

}  // namespace tercet::neon
