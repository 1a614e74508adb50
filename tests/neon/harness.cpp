#include "harness.hpp"

#include <hwy/targets.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <system_error>

#include "core/tensor/types.hpp"
#include "neon/cpu_backend.hpp"

namespace tercet::testing {
namespace {

using conformance::Bits;
using conformance::Placement;

class GuardedBuffer final : public Buffer {
 public:
  /// Ends at a page that faults, or else starts after one.
  static BufferPtr make(std::size_t bytes, bool guards_end) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = (bytes / page + 1) * page;  // qemu refuses to protect 0 bytes.
    void* mapped = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const std::span pages(static_cast<std::byte*>(mapped), usable + 2 * page);
    if (mapped == MAP_FAILED || mprotect(&pages[page], usable, PROT_READ | PROT_WRITE) != 0) {
      throw std::system_error(errno, std::generic_category(), "mapping guard pages");
    }
    std::memset(&pages[page], 0xA5, usable);
    return std::make_shared<GuardedBuffer>(pages, page + (guards_end ? usable - bytes : 0), bytes);
  }

  GuardedBuffer(std::span<std::byte> pages, std::size_t start, std::size_t bytes)
      : Buffer(bytes, pages.data() + start), pages_(pages) {}
  ~GuardedBuffer() override { munmap(pages_.data(), pages_.size()); }

 private:
  std::span<std::byte> pages_;
};

BufferPtr guarded_scratch(std::size_t bytes) {
  return GuardedBuffer::make((bytes + kHostAlignment - 1) / kHostAlignment * kHostAlignment, true);
}

Placement placement_of(const View& view) { return {view.shape, view.strides, view.offset}; }

Array contents(const Operand& operand) {
  Array all({operand.view.type, {footprint(operand.view).size()}});
  std::memcpy(all.bytes().data(), operand.buffer->host_data(), operand.buffer->size());
  return all;
}

struct Prepared {
  Prepared(const Primitive& primitive, const std::vector<Operand>& inputs, const Operand& output) {
    KernelSpec spec{primitive, {}, output.view};
    for (const Operand& input : inputs) {
      spec.inputs.push_back(input.view);
      bindings.inputs.push_back(input.buffer);
    }
    routine = backend->prepare(spec);
    bindings.output = output.buffer;
    bindings.workspace = guarded_scratch(routine.workspace_bytes);
  }

  Prepared(const KernelSpec& spec, std::size_t input_count, const BufferPtr& arena)
      : routine(backend->prepare(spec)),
        bindings{std::vector(input_count, arena), arena, guarded_scratch(routine.workspace_bytes)} {
  }

  void run(const DeviceKernel& kernel, Window window) const {
    const std::size_t bytes = kernel.traits().scratch_bytes;
    kernel.run(bindings, window, {guarded_scratch(bytes)->host_data(), bytes});
  }

  BackendPtr backend = make_cpu_backend(1);
  Routine routine;
  Bindings bindings;
};

std::vector<Window> random_windows(const DeviceKernel& kernel, Random& random) {
  std::vector<Window> windows;
  for (Window rest = kernel.window(); rest.size() > 0;) {
    const bool cuts = kernel.traits().is_parallelisable && windows.size() < 4;
    const Window part{rest.begin, cuts ? rest.begin + 1 + random.below(rest.size()) : rest.end};
    windows.insert(windows.begin() + random.below(std::ssize(windows) + 1), part);
    rest.begin = part.end;
  }
  return windows;
}

}  // namespace

void EveryVectorUnit::SetUp() { hwy::SetSupportedTargetsForTest(GetParam()); }
void EveryVectorUnit::TearDown() { hwy::SetSupportedTargetsForTest(0); }

std::vector<std::int64_t> vector_units() {
  if (!HWY_ARCH_X86) return {HWY_STATIC_TARGET};
  if ((hwy::SupportedTargets() & HWY_AVX3) == 0) return {HWY_AVX2};
  return {HWY_AVX2, HWY_AVX3};
}

std::string vector_unit_name(const ::testing::TestParamInfo<std::int64_t>& unit) {
  return hwy::TargetName(unit.param);
}

Bits Random::element(DataType type) {
  const auto power_of_two = [&] {
    return Bits{1} << below(8 * static_cast<std::int64_t>(size_of(type)));
  };
  switch (below(5)) {
    case 0: return engine_();
    case 1: return conformance::from_integer(type, below(7) - 3);
    case 2: return conformance::from_real(type, static_cast<double>(below(2001) - 1000) / 4);
    case 3:
      return conformance::from_real(
          type, pick<double>({INFINITY, -INFINITY, NAN, -0.0, 0x1p31, 0x1p32, 0x1p63, -0x1p63}));
    default: {
      const Bits power = power_of_two();
      const Bits near_tie = power + (power >> pick<int>({8, 11, 24, 53, 63})) + below(3) - 1;
      return one_in(2) ? near_tie : -near_tie;
    }
  }
}

Array Random::values(const TensorInfo& info) {
  if (kComplex.contains(info.type)) {
    return Array::from_parts(info, values(Array(info).parts().info()));
  }
  Array array(info);
  for (std::int64_t i = 0; i < array.size(); ++i) array.set(i, element(info.type));
  return array;
}

Dims Random::shape(std::int64_t max_elements) {
  Dims dims;
  for (std::int64_t rank = 1 + below(4); rank > 0; --rank) {
    const std::int64_t extent = 1 + below(pick<std::int64_t>({4, 4, 20, 70, 300, 5000}));
    dims.insert(static_cast<int>(below(dims.size() + 1)),
                std::min(extent, max_elements / dims.product()));
  }
  return dims;
}

View Random::layout(const TensorInfo& info, bool may_broadcast) {
  View view = View::dense(info);
  if (one_in(4)) return view;
  Dims inner_first;
  const bool permutes = one_in(2);
  for (int axis = 0; axis < view.rank(); ++axis) {
    inner_first.insert(permutes ? static_cast<int>(below(axis + 1)) : 0, axis);
  }
  std::int64_t stride = one_in(6) ? 2 : 1;
  for (const std::int64_t number : inner_first) {
    const auto axis = static_cast<int>(number);
    const bool broadcasts = may_broadcast && one_in(4);
    view.strides[axis] = broadcasts ? 0 : one_in(5) ? -stride : stride;
    if (!broadcasts) stride *= view.shape[axis] + (one_in(4) ? 1 : 0);
  }
  view.offset = -footprint(view).begin;
  return view;
}

Operand::Operand(const View& layout, const Array& values, Random& random)
    : view(layout),
      buffer(GuardedBuffer::make(footprint(view).size() * size_of(view.type), random.one_in(2))) {
  Array all = contents(*this);
  all.scatter(values, placement_of(view));
  std::memcpy(buffer->host_data(), all.bytes().data(), buffer->size());
}

Array Operand::read() const { return contents(*this).gather(placement_of(view)); }

void run_in_windows(const Primitive& primitive, const std::vector<Operand>& inputs,
                    const Operand& output, Random& random) {
  const Prepared prepared(primitive, inputs, output);
  for (const auto& kernel : prepared.routine.kernels) {
    for (const Window window : random_windows(*kernel, random)) {
      Array allowed = contents(output);
      prepared.run(*kernel, window);
      if (prepared.routine.kernels.size() > 1) continue;  // Its items are not output elements.
      const Array after = contents(output);
      placement_of(output.view).for_each([&](std::int64_t index, std::int64_t position) {
        if (index >= window.begin && index < window.end)
          allowed.copy_element(position, after, position);
      });
      EXPECT_TRUE(after == allowed)
          << "written outside [" << window.begin << ", " << window.end << ")";
    }
  }
}

Array run_whole(const Primitive& primitive, const std::vector<Operand>& inputs,
                const TensorInfo& output, Random& random) {
  const Operand result(View::dense(output), Array(output), random);
  const Prepared prepared(primitive, inputs, result);
  for (const auto& kernel : prepared.routine.kernels) prepared.run(*kernel, kernel->window());
  return result.read();
}

Array run_in_arena(KernelSpec spec, const std::vector<Operand>& inputs, Random& random) {
  std::vector<View*> views;
  for (View& view : spec.load ? spec.load->inputs : spec.inputs) views.push_back(&view);
  if (spec.store) {
    for (View& view : spec.store->inputs) views.push_back(&view);
  }
  std::vector<std::byte> before;
  const auto place = [&](View& view) {
    const std::size_t size = size_of(view.type);
    const std::size_t start = before.size() / size + 1 + random.below(9);
    view.offset += static_cast<std::int64_t>(start);
    before.resize(start * size);
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    place(*views[i]);
    const Buffer& buffer = *inputs[i].buffer;
    before.insert(before.end(), buffer.host_data(), buffer.host_data() + buffer.size());
  }
  place(spec.output);
  Array result(spec.output.info());
  const BufferPtr arena = GuardedBuffer::make(before.size() + result.bytes().size(), true);
  std::ranges::copy(before, arena->host_data());

  const Prepared prepared(spec, inputs.size(), arena);
  for (const auto& kernel : prepared.routine.kernels) {
    for (const Window window : random_windows(*kernel, random)) prepared.run(*kernel, window);
  }
  EXPECT_EQ(std::memcmp(before.data(), arena->host_data(), before.size()), 0);
  std::memcpy(result.bytes().data(), arena->host_data() + before.size(), result.bytes().size());
  return result;
}

}  // namespace tercet::testing
