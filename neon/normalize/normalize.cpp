// Softmax and the norms. Rows that fit the cache take one kernel. Longer ones take three, which
// summarise each chunk, merge the summaries, and apply the result to each chunk.
#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "core/base/fail.hpp"
#include "neon/families.hpp"
#include "neon/normalize/normalizer.hpp"
#include "tercet/operators.hpp"

namespace tercet::neon {
namespace {

// Merges the summaries of one row's chunks into the first, in float64.
template <class T>
class SummaryMerger {
 public:
  SummaryMerger(const RowMatrix& summaries, std::int64_t row, const RowTiling& tiling)
      : first_(summaries.row<T>(row)), stride_(summaries.term_stride), tiling_(tiling) {}

  void merge_exponentials() const {
    T greatest = shift(0);
    for (std::int64_t i = 1; i < tiling_.chunks; ++i) greatest = std::max(greatest, shift(i));
    double total = 0;
    for (std::int64_t i = 0; i < tiling_.chunks; ++i) total += sum(i) * std::exp(from(greatest, i));
    shift(0) = greatest;
    sum(0) = total;
  }

  void merge_moments() const {
    double spread = 0;
    for (std::int64_t i = 0; i < tiling_.chunks; ++i)
      spread += sum(i) + count(i) * from(shift(0), i);
    const T centre = shift(0) + spread / static_cast<double>(tiling_.length);
    double total = 0;
    double total_squares = 0;
    for (std::int64_t i = 0; i < tiling_.chunks; ++i) {
      const double distance = from(centre, i);
      total += sum(i) + count(i) * distance;
      total_squares += squares(i) + distance * (2 * sum(i) + count(i) * distance);
    }
    shift(0) = centre;
    sum(0) = total;
    squares(0) = total_squares;
  }

  void merge_squares() const {
    double total = 0;
    for (std::int64_t i = 0; i < tiling_.chunks; ++i) total += squares(i);
    squares(0) = total;
  }

 private:
  T& shift(std::int64_t chunk) const { return first_[chunk * kSummaryValues * stride_]; }
  T& sum(std::int64_t chunk) const { return (&shift(chunk))[stride_]; }
  T& squares(std::int64_t chunk) const { return (&shift(chunk))[2 * stride_]; }
  double count(std::int64_t chunk) const { return tiling_.terms_of(chunk).size(); }
  double from(double origin, std::int64_t chunk) const { return shift(chunk) - origin; }

  T* first_;
  std::int64_t stride_;
  const RowTiling& tiling_;
};

class NormalizePlan {
 public:
  NormalizePlan(const NormalizePrimitive& primitive, const KernelSpec& spec)
      : primitive_(primitive),
        lanes_(spec.output.type == DataType::Double ? DataType::Double : DataType::Float),
        tiling_(RowTiling::of(spec.inputs[0], primitive.normalized_rank)),
        normalizer_(find_normalizer(lanes_, tiling_.by_columns)),
        output_(spec.output, primitive.normalized_rank, lanes_, tiling_.by_columns) {
    for (const View& input : spec.inputs) {
      inputs_.emplace_back(input, primitive.normalized_rank, lanes_, tiling_.by_columns);
    }
  }

  const RowTiling& tiling() const { return tiling_; }
  // A spare buffer, one for the output, and one for each input.
  std::size_t scratch_bytes() const { return (2 + inputs_.size()) * tiling_.buffer_bytes(lanes_); }
  std::size_t workspace_bytes() const { return tiling_.chunks * chunk_bytes(); }

  void run(NormalizeStage stage, const Bindings& bindings, const RowTile& tile,
           std::byte* scratch) const {
    const std::int64_t buffer_bytes = tiling_.buffer_bytes(lanes_);
    const auto buffer = [&](int number) { return scratch + number * buffer_bytes; };
    const auto parameter = [&](int input) {
      if (input >= std::ssize(inputs_)) return RowMatrix{};
      return inputs_[input].read_broadcast(bindings.inputs[input]->host_data(), tile,
                                           buffer(2 + input), scratch);
    };
    NormalizeTile work{primitive_, stage, tile.rows.size(), tile.terms.size(), tiling_.length};
    work.x = inputs_[0].read(bindings.inputs[0]->host_data(), tile, buffer(2), scratch);
    if (stage == NormalizeStage::Summarize) {
      work.y = {buffer(1), tiling_.by_columns ? 1 : 0, work.x.term_stride};
      work.summaries = summaries(bindings, tile.rows.begin, tile.chunk);
      return normalizer_(work);
    }
    if (stage == NormalizeStage::Apply) work.summaries = summaries(bindings, tile.rows.begin, 0);
    work.scale = parameter(1);
    work.bias = parameter(2);
    work.y = output_.place(bindings.output->host_data(), tile, buffer(1));
    normalizer_(work);
    output_.write(work.y, bindings.output->host_data(), tile, scratch);
  }

  void merge(const Bindings& bindings, Window rows) const {
    const RowMatrix all = summaries(bindings, 0, 0);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      if (lanes_ == DataType::Double) {
        merge_row(SummaryMerger<double>(all, row, tiling_));
      } else {
        merge_row(SummaryMerger<float>(all, row, tiling_));
      }
    }
  }

 private:
  template <class T>
  void merge_row(const SummaryMerger<T>& merger) const {
    switch (primitive_.op) {
      case NormalizeOp::LayerNorm: return merger.merge_moments();
      case NormalizeOp::RmsNorm: return merger.merge_squares();
      default: return merger.merge_exponentials();
    }
  }

  std::size_t chunk_bytes() const {
    return kSummaryValues * tiling_.padded_rows() * size_of(lanes_);
  }

  RowMatrix summaries(const Bindings& bindings, std::int64_t row, std::int64_t chunk) const {
    return {bindings.workspace->host_data() + chunk * chunk_bytes() + row * size_of(lanes_), 1,
            tiling_.padded_rows()};
  }

  NormalizePrimitive primitive_;
  DataType lanes_;
  RowTiling tiling_;
  Normalizer normalizer_;
  RowOperand output_;
  std::vector<RowOperand> inputs_;
};

}  // namespace

Routine prepare(const NormalizePrimitive& normalize, const KernelSpec& spec) {
  const auto plan = std::make_shared<const NormalizePlan>(normalize, spec);
  const RowTiling& tiling = plan->tiling();
  const std::string name = fmt::format("{}_{}", name_of(Normalize{normalize.op}), spec.output.type);
  Routine routine;
  const auto add_stage = [&](const char* suffix, NormalizeStage stage) {
    routine.kernels.push_back(make_tile_kernel(
        name + suffix, tiling, plan->scratch_bytes(),
        [plan, stage](const Bindings& bindings, const RowTile& tile, std::byte* scratch) {
          plan->run(stage, bindings, tile, scratch);
        }));
  };
  if (tiling.chunks == 1) {
    add_stage("", NormalizeStage::Whole);
    return routine;
  }
  add_stage("_summarize", NormalizeStage::Summarize);
  routine.kernels.push_back(
      make_row_kernel(name + "_merge", tiling, tiling.chunks, 0,
                      [plan](const Bindings& bindings, const RowTile& tile,
                             std::byte* /*scratch*/) { plan->merge(bindings, tile.rows); }));
  add_stage("", NormalizeStage::Apply);
  routine.workspace_bytes = plan->workspace_bytes();
  return routine;
}

}  // namespace tercet::neon
