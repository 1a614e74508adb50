// A work item is one list of boxes.
#include <algorithm>
#include <cstring>

#include "neon/families.hpp"
#include "neon/suppress/overlap.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace {

using suppression::Group;
using suppression::kGroupSize;
using suppression::Rectangle;

constexpr std::int64_t kSuppressThreadWork = 1024;  // Boxes.

std::size_t groups_for(std::size_t boxes) { return (boxes + kGroupSize - 1) / kGroupSize; }

// A NaN corner gives a length that is NaN or 0, and so a box that overlaps nothing.
Rectangle rectangle_at(const float* corners, std::int64_t step) {
  Rectangle box{};
  for (int axis = 0; axis < 2; ++axis) {
    box.low[axis] = std::min(corners[axis * step], corners[(axis + 2) * step]);
    box.high[axis] = std::max(corners[axis * step], corners[(axis + 2) * step]);
  }
  box.area = (box.high[0] - box.low[0]) * (box.high[1] - box.low[1]);
  return box;
}

void keep(const Rectangle& box, Group* groups, std::size_t place) {
  Group& group = groups[place / kGroupSize];
  const std::size_t i = place % kGroupSize;
  if (i == 0) group = {};
  for (int axis = 0; axis < 2; ++axis) {
    group.low[axis][i] = box.low[axis];
    group.high[axis][i] = box.high[axis];
  }
  group.area[i] = box.area;
}

class Suppressor {
 public:
  Suppressor(const SuppressPrimitive& suppress, const KernelSpec& spec)
      : spec_(spec),
        most_kept_(suppress.most_kept),
        list_rank_(spec.output.rank() - 1),
        length_(spec.output.shape.back()) {}

  KernelTraits traits() const {
    return {.name = "suppress_overlaps",
            .items = spec_.output.size() / length_,
            .grain = kSuppressThreadWork / length_ + 1,
            .scratch_bytes = groups_for(most_kept_) * sizeof(Group),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    const float threshold =
        reinterpret_cast<const float*>(bindings.inputs[2]->host_data())[spec_.inputs[2].offset];
    for (std::int64_t list = window.begin; list < window.end; ++list) {
      suppress(start_of<const float>(bindings.inputs[0], spec_.inputs[0], list),
               start_of<const std::uint8_t>(bindings.inputs[1], spec_.inputs[1], list), threshold,
               start_of<std::uint8_t>(bindings.output, spec_.output, list),
               reinterpret_cast<Group*>(scratch));
    }
  }

 private:
  template <class T>
  T* start_of(const BufferPtr& buffer, const View& view, std::int64_t list) const {
    std::int64_t offset = view.offset;
    for (int axis = list_rank_ - 1; axis >= 0; --axis) {
      offset += list % view.shape[axis] * view.strides[axis];
      list /= view.shape[axis];
    }
    return reinterpret_cast<T*>(buffer->host_data()) + offset;
  }

  void suppress(const float* boxes, const std::uint8_t* candidates, float threshold,
                std::uint8_t* marks, Group* groups) const {
    const Dims& box_strides = spec_.inputs[0].strides;
    const std::int64_t candidate_stride = spec_.inputs[1].strides.back();
    std::memset(marks, 0, length_);
    std::size_t kept = 0;
    for (std::int64_t i = 0; i < length_; ++i) {
      if (candidates[i * candidate_stride] == 0) continue;
      const Rectangle box = rectangle_at(boxes + i * box_strides[list_rank_], box_strides.back());
      if (overlaps_(box, {groups, groups_for(kept)}, threshold)) continue;
      marks[i] = 1;
      keep(box, groups, kept);
      if (++kept == most_kept_) return;
    }
  }

  KernelSpec spec_;
  std::size_t most_kept_;
  int list_rank_;
  std::int64_t length_;
  suppression::OverlapFunction overlaps_ = suppression::overlap_function();
};

}  // namespace

Routine prepare(const SuppressPrimitive& suppress, const KernelSpec& spec) {
  Routine routine;
  routine.kernels.push_back(kernel_of(Suppressor(suppress, spec)));
  return routine;
}

}  // namespace tercet::neon
