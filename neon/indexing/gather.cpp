// The gather kernel, whose work items are the output's elements.
#include "neon/families.hpp"
#include "neon/indexing/row_functions.hpp"

namespace tercet::neon {
namespace {

class GatherKernel final : public DeviceKernel {
 public:
  GatherKernel(Places places, const View& output)
      : DeviceKernel({.name = "gather_" + std::string(to_string(output.type)),
                      .items = output.size(),
                      .grain = indexing_grain(places.row_length(), output.type),
                      .is_parallelisable = true}),
        places_(std::move(places)),
        output_(output),
        copy_(row_function(ScatterOp::Replace, output.type)) {}

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    Places::Offsets starts;
    while (window.size() > 0) {
      const Box box = leading_box(output_.shape, window);
      places_.for_each(box, bindings, [&](const Box& tile, const Rows& sources) {
        copy_(bindings.inputs[0]->host_data(), sources, bindings.output->host_data(),
              places_.rows_of(tile, output_, starts));
      });
      window.begin += box.extents.product();
    }
  }

 private:
  Places places_;
  View output_;
  RowFunction copy_;
};

}  // namespace

Routine prepare(const GatherPrimitive& gather, const KernelSpec& spec) {
  Routine routine;
  routine.kernels.push_back(
      std::make_unique<GatherKernel>(Places(gather.data, spec, spec.inputs[0]), spec.output));
  return routine;
}

}  // namespace tercet::neon
