// The scatter kernel. Updates that differ along an axis on which the output is walked never meet,
// so the positions along those axes are the work items. Each takes its updates in order.
#include "core/tensor/bad_index.hpp"
#include "neon/families.hpp"
#include "neon/indexing/row_functions.hpp"

namespace tercet::neon {
namespace {

// The updates' shape, with 1 for each axis along which they may meet.
Dims items_of(const Indexing& indexing, Dims shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (indexing.walk[axis] == 0) shape[axis] = 1;
  }
  return shape;
}

KernelTraits traits_of(const Places& places, const Dims& items, DataType type) {
  // Threads that took less of each row would share its cache lines.
  constexpr std::int64_t kLeastBytesOfARow = 256;
  const std::int64_t updates_per_item = places.shape().product() / items.product();
  const std::int64_t least =
      items.back() == 1 ? 1 : kLeastBytesOfARow / static_cast<std::int64_t>(size_of(type));
  return {.name = "scatter_" + std::string(to_string(type)),
          .items = items.product(),
          .grain = std::max(least, indexing_grain(places.row_length(), type) / updates_per_item),
          .is_parallelisable = true};
}

class ScatterKernel final : public DeviceKernel {
 public:
  ScatterKernel(Places places, const Dims& items, const View& updates, ScatterOp op)
      : DeviceKernel(traits_of(places, items, updates.type)),
        places_(std::move(places)),
        items_(items),
        updates_(updates),
        apply_(row_function(op, updates.type)) {}

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    Places::Offsets starts;
    while (window.size() > 0) {
      Box box = leading_box(items_, window);
      window.begin += box.extents.product();
      for (int axis = 0; axis < items_.size(); ++axis) {
        if (items_[axis] == 1) box.extents[axis] = updates_.shape[axis];
      }
      places_.for_each(box, bindings, [&](const Box& tile, const Rows& targets) {
        apply_(bindings.inputs[0]->host_data(), places_.rows_of(tile, updates_, starts),
               bindings.output->host_data(), targets);
      });
    }
  }

 private:
  Places places_;
  Dims items_;
  View updates_;
  RowFunction apply_;
};

/// Adds a list of floats into a vector, as a histogram or the sums across a sparse matrix do. One
/// pass finds each place and updates it, which keeps more cache misses in flight.
template <class Index>
class ListAdder final : public DeviceKernel {
 public:
  ListAdder(const Indexing& indexing, const KernelSpec& spec)
      : DeviceKernel({.name = "scatter_float32", .items = 1}),
        updates_(spec.inputs[0]),
        indices_(spec.inputs[1]),
        output_offset_(spec.output.offset),
        extent_(indexing.extents[0]) {}

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    const auto* updates =
        reinterpret_cast<const float*>(bindings.inputs[0]->host_data()) + updates_.offset;
    const Index* indices =
        reinterpret_cast<const Index*>(bindings.inputs[1]->host_data()) + indices_.offset;
    auto* sums = reinterpret_cast<float*>(bindings.output->host_data()) + output_offset_;
    const std::int64_t extent = extent_;
    for (std::int64_t i = 0, count = window.size() * updates_.size(); i < count; ++i) {
      std::int64_t position = indices[i];
      if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
        if (position < -extent || position >= extent) BadIndex{position, extent}.raise();
        position += extent;
      }
      sums[position] += updates[i];
    }
  }

 private:
  View updates_;
  View indices_;
  std::int64_t output_offset_;
  std::int64_t extent_;
};

bool adds_a_list(const ScatterPrimitive& scatter, const KernelSpec& spec) {
  const Indexing& output = scatter.output;
  return scatter.op == ScatterOp::Add && spec.output.type == DataType::Float &&
         spec.inputs[0].rank() == 1 && output.walk[0] == 0 && output.strides == Dims{1} &&
         std::ranges::all_of(spec.inputs, &View::is_contiguous);
}

}  // namespace

Routine prepare(const ScatterPrimitive& scatter, const KernelSpec& spec) {
  const View& updates = spec.inputs[0];
  Routine routine;
  if (!adds_a_list(scatter, spec)) {
    routine.kernels.push_back(std::make_unique<ScatterKernel>(
        Places(scatter.output, spec, spec.output), items_of(scatter.output, updates.shape), updates,
        scatter.op));
  } else if (spec.inputs[1].type == DataType::Int32) {
    routine.kernels.push_back(std::make_unique<ListAdder<std::int32_t>>(scatter.output, spec));
  } else {
    routine.kernels.push_back(std::make_unique<ListAdder<std::int64_t>>(scatter.output, spec));
  }
  return routine;
}

}  // namespace tercet::neon
