// The scatter kernel. Updates that differ along an axis on which the output is walked never meet,
// so the positions along those axes are the work items. Each takes its updates in order.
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

}  // namespace

Routine prepare(const ScatterPrimitive& scatter, const KernelSpec& spec) {
  const View& updates = spec.inputs[0];
  Routine routine;
  routine.kernels.push_back(std::make_unique<ScatterKernel>(
      Places(scatter.output, spec, spec.output), items_of(scatter.output, updates.shape), updates,
      scatter.op));
  return routine;
}

}  // namespace tercet::neon
