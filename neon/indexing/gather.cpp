// The gather kernels, whose work items are the output's elements.
#include <cstring>

#include "core/tensor/bad_index.hpp"
#include "core/tensor/types.hpp"
#include "neon/families.hpp"
#include "neon/indexing/row_functions.hpp"

namespace tercet::neon {
namespace {

KernelTraits traits_of(const View& output, std::int64_t row_length) {
  return {.name = "gather_" + std::string(to_string(output.type)),
          .items = output.size(),
          .grain = indexing_grain(row_length, output.type),
          .is_parallelisable = true};
}

class RowGather final : public DeviceKernel {
 public:
  RowGather(Places places, const View& output)
      : DeviceKernel(traits_of(output, places.row_length())),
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

/// One axis of a gather's work, with the strides along it in the data and in the indices.
struct Axis {
  std::int64_t count = 1;
  std::int64_t walk = 0;
  std::int64_t index_step = 0;
};

/// Two axes of the work, and the data's axis that the indices go along.
struct Plane {
  Axis rows;
  Axis columns;
  std::int64_t extent;
  std::int64_t stride;
};

using PlaneFunction = void (*)(const std::byte* data, const std::byte* indices, std::byte* to,
                               Plane plane);

// NEON has no gather instruction, so the least work is one pass that finds and moves each element.
// With kPrefetches, the data is too large for the caches.
template <class Index, std::int64_t kSize, bool kPrefetches>
void gather_plane(const std::byte* data, const std::byte* indices, std::byte* to, Plane plane) {
  const auto [rows, columns, extent, stride] = plane;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const auto* picks = reinterpret_cast<const Index*>(indices) + row * rows.index_step;
    std::int64_t walked = row * rows.walk;
    for (std::int64_t i = 0; i < columns.count; ++i, walked += columns.walk, to += kSize) {
      if (constexpr std::int64_t kAhead = 48; kPrefetches && i + kAhead < columns.count) {
        const std::uint64_t later = picks[(i + kAhead) * columns.index_step];  // Not yet checked.
        __builtin_prefetch(data +
                           (walked + std::min<std::uint64_t>(later, extent - 1) * stride) * kSize);
      }
      const std::int64_t index = picks[i * columns.index_step];
      const std::int64_t position = index + (extent & index >> 63);
      if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(extent))
        BadIndex{index, extent}.raise();
      std::memcpy(to, data + (walked + position * stride) * kSize, kSize);
    }
  }
}

template <class Index, bool kPrefetches>
PlaneFunction plane_function(std::size_t size) {
  switch (size) {
    case 1: return gather_plane<Index, 1, kPrefetches>;
    case 2: return gather_plane<Index, 2, kPrefetches>;
    case 4: return gather_plane<Index, 4, kPrefetches>;
    case 8: return gather_plane<Index, 8, kPrefetches>;
    default: return gather_plane<Index, 16, kPrefetches>;
  }
}

template <class Index>
PlaneFunction plane_function(std::size_t size, std::int64_t extent) {
  constexpr std::size_t kCachedBytes = 4 << 20;
  return size * extent > kCachedBytes ? plane_function<Index, true>(size)
                                      : plane_function<Index, false>(size);
}

/// For one index per element, of a type that is copied as it is.
class ElementKernel final : public DeviceKernel {
 public:
  ElementKernel(const Indexing& indexing, const KernelSpec& spec)
      : DeviceKernel(traits_of(spec.output, 1)),
        walk_{spec.output.type, spec.output.shape, indexing.walk, spec.inputs[0].offset},
        indices_(spec.inputs[1]),
        output_(spec.output),
        extent_(indexing.extents[0]),
        stride_(indexing.strides[0]),
        gather_(indices_.type == DataType::Int32
                    ? plane_function<std::int32_t>(size_of(output_.type), extent_)
                    : plane_function<std::int64_t>(size_of(output_.type), extent_)) {}

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    const int last = output_.rank() - 1;
    Dims planes = output_.shape;
    for (int axis = 0; axis < last - 1; ++axis) planes[axis] = 1;
    while (window.size() > 0) {
      const Box box = leading_box(output_.shape, window);
      for_each_tile(box, planes, [&](const Box& tile) {
        gather_(start_of(tile, walk_, *bindings.inputs[0]),
                start_of(tile, indices_, *bindings.inputs[1]),
                start_of(tile, output_, *bindings.output),
                {axis_of(tile, last - 1), axis_of(tile, last), extent_, stride_});
      });
      window.begin += box.extents.product();
    }
  }

 private:
  static std::byte* start_of(const Box& tile, const View& view, const Buffer& buffer) {
    const std::int64_t first = view.offset + offset_of(tile.start, view.strides);
    return buffer.host_data() + first * static_cast<std::int64_t>(size_of(view.type));
  }

  Axis axis_of(const Box& tile, int axis) const {
    if (axis < 0) return {};
    return {tile.extents[axis], walk_.strides[axis], indices_.strides[axis]};
  }

  View walk_;
  View indices_;
  View output_;
  std::int64_t extent_;
  std::int64_t stride_;
  PlaneFunction gather_;
};

}  // namespace

Routine prepare(const GatherPrimitive& gather, const KernelSpec& spec) {
  Places places(gather.data, spec, spec.inputs[0]);
  Routine routine;
  if (places.row_length() == 1 && gather.data.extents.size() == 1 &&
      kNumbers.contains(spec.output.type)) {
    routine.kernels.push_back(std::make_unique<ElementKernel>(gather.data, spec));
  } else {
    routine.kernels.push_back(std::make_unique<RowGather>(std::move(places), spec.output));
  }
  return routine;
}

}  // namespace tercet::neon
