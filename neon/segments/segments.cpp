// The kernels of the segment operators. A fold takes two where a segment could be long: the first
// shares out the chunks of long segments, and the second the segments.
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "neon/families.hpp"
#include "neon/segments/fold.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace {

constexpr std::int64_t kTermsPerRun = 256;  // Bounds a float sum's rounding error.
constexpr std::int64_t kSegmentThreadWork = 1 << 15;

enum Input : std::uint8_t { kValues, kOffsets, kPositions, kFactor };

struct Folder {
  KernelTraits traits() const { return own_traits; }

  void run(const Bindings& bindings, Window window, std::byte* /*scratch*/) const {
    const bool is_product = inputs.size() > kFactor;
    FoldJob job{
        shape,
        {{bindings.inputs[kOffsets], inputs[kOffsets], shape.entries()}, shape.output.shape[0]},
        {},
        bindings.inputs[kValues]->host_data(),
        is_product ? bindings.inputs[kFactor]->host_data() : nullptr,
        bindings.output->host_data(),
        bindings.workspace ? bindings.workspace->host_data() : nullptr};
    if (inputs.size() > kPositions) {
      const std::int64_t extent = is_product ? shape.factor.shape[0] : shape.options.length;
      job.positions = {bindings.inputs[kPositions], inputs[kPositions], extent - 1};
    }
    function(job, window);
  }

  FoldShape shape;
  std::vector<View> inputs;
  void (*function)(const FoldJob&, Window);
  KernelTraits own_traits;
};

Routine fold_routine(const Operator& op, FoldShape shape, const KernelSpec& spec,
                     std::int64_t depth) {
  shape.run = std::max<std::int64_t>(kTermsPerRun / depth, 1);
  const FoldFunctions functions = find_fold(shape);
  const std::int64_t segments = shape.output.shape[0];
  const std::int64_t results = shape.output.size() / segments;
  const std::string name = fmt::format("{}_{}", name_of(op), spec.inputs[kValues].type);
  const auto kernel = [&](auto function, std::string_view suffix, std::int64_t items) {
    const std::int64_t work = (shape.entries() / items + 1) * depth;
    return kernel_of(Folder{shape,
                            spec.inputs,
                            function,
                            {.name = name + std::string(suffix),
                             .items = items,
                             .grain = kSegmentThreadWork / work / results + 1,
                             .is_parallelisable = true}});
  };
  Routine routine;
  if (const std::int64_t slots = shape.entries() / shape.chunk(); slots > 0) {
    routine.workspace_bytes = slots * results * FoldShape::kPartialBytes;
    routine.kernels.push_back(kernel(functions.fold_chunks, "_chunks", slots));
  }
  routine.kernels.push_back(kernel(functions.fold_segments, "", segments));
  return routine;
}

// A matrix, with an axis in the middle for the parts of a complex number.
View with_rows(const View& matrix) {
  const std::int64_t parts = kComplex.contains(matrix.type) ? 2 : 1;
  return {real_type_of(matrix.type),
          {matrix.shape[0], parts, matrix.shape[1]},
          {matrix.strides[0] * parts, 1, matrix.strides[1] * parts},
          matrix.offset * parts};
}

struct IdWriter {
  KernelTraits traits() const {
    return {.name = "segment_ids",
            .items = output.size(),
            .grain = kSegmentThreadWork,
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* /*scratch*/) const {
    const Segments segments{{bindings.inputs[0], offsets, output.size()}, offsets.size() - 1};
    const auto write = [&](auto* ids) {
      for (std::int64_t s = segments.holding(window.begin); window.size() > 0; ++s) {
        const std::int64_t end =
            s + 1 == segments.count ? window.end
                                    : std::clamp(segments.offsets[s + 1], window.begin, window.end);
        std::fill(ids + output.offset + window.begin, ids + output.offset + end, s);
        window.begin = end;
      }
    };
    std::byte* const ids = bindings.output->host_data();
    if (output.type == DataType::Int32) return write(reinterpret_cast<std::int32_t*>(ids));
    write(reinterpret_cast<std::int64_t*>(ids));
  }

  View offsets;
  View output;
};

}  // namespace

Routine prepare(const SegmentReducePrimitive& reduce, const KernelSpec& spec) {
  return fold_routine(reduce.options,
                      {with_rows(spec.inputs[kValues]), {}, with_rows(spec.output), reduce.options},
                      spec, 1);
}

Routine prepare(const SegmentMatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  const View& blocks = spec.inputs[kValues];
  return fold_routine(SegmentMatMul{}, {blocks, spec.inputs[kFactor], spec.output}, spec,
                      blocks.shape[2]);
}

Routine prepare(const SegmentIdsPrimitive& /*ids*/, const KernelSpec& spec) {
  Routine routine;
  routine.kernels.push_back(kernel_of(IdWriter{spec.inputs[0], spec.output}));
  return routine;
}

}  // namespace tercet::neon
