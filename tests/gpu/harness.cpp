#include "harness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "shaders/gpu_backend.hpp"
#include "shaders/limits/mali_limits.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#if TERCET_OPENCL
#include "cl/opencl_driver.hpp"
#endif
#if TERCET_VULKAN
#include "shaders/driver/forwarding_driver.hpp"
#include "vulkan/vulkan_driver.hpp"
#endif

namespace tercet::testing {
namespace {

constexpr std::int64_t kGuardElements = 40;

std::unique_ptr<GpuDriver> with_tiny_limits(std::unique_ptr<GpuDriver> driver) {
  GpuLimits limits = driver->limits();
  limits.max_group_count = 3;
  limits.max_binding_bytes = 4096;
  limits.binding_alignment = std::max(limits.binding_alignment, 256U);
  return with_limits(std::move(driver), limits, "tiny");
}

std::unique_ptr<GpuDriver> open_driver(const std::string& api) {
#if TERCET_OPENCL
  if (api == "opencl") return open_opencl_driver(0);
#endif
#if TERCET_VULKAN
  if (api == "vulkan") return open_vulkan_driver(0);
#endif
  reject("there is no GPU API called {}", api);
}

std::unique_ptr<GpuDriver> without_capabilities(std::unique_ptr<GpuDriver> driver) {
  GpuLimits limits = driver->limits();
  limits.capabilities = {};
  return with_limits(std::move(driver), limits, "baseline");
}

// Says what a Mali's driver would, and supplies in plain code what the real one then lacks.
class AsOnAMali final : public ForwardingDriver {
 public:
  explicit AsOnAMali(std::unique_ptr<GpuDriver> driver)
      : ForwardingDriver(std::move(driver)),
        info_(ForwardingDriver::info()),
        limits_(ForwardingDriver::limits()) {
    info_.flushes_subnormals = info_.may_lose_nan = false;
    limits_.capabilities.dot_products = true;
  }

  const DeviceInfo& info() const override { return info_; }
  const GpuLimits& limits() const override { return limits_; }
  std::shared_ptr<GpuProgram> compile(const GpuProgramSource& source) override {
    GpuProgramSource own = source;
    if (info_.kind == DeviceKind::OpenCl && std::exchange(own.uses.dot_products, false)) {
      own.text.insert(0, R"(#define HAS_ARM_DOT
int plain_dot(char4 a, char4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
#define arm_dot plain_dot
)");
    }
    return ForwardingDriver::compile(own);
  }

 private:
  DeviceInfo info_;
  GpuLimits limits_;
};

std::unique_ptr<GpuDriver> as_on_a_mali(std::unique_ptr<GpuDriver> driver) {
  return std::make_unique<AsOnAMali>(std::move(driver));
}

using Wrapper = std::unique_ptr<GpuDriver> (*)(std::unique_ptr<GpuDriver>);

Backend& open_backend(const std::string& api, Wrapper wrap) {
  // Never destroyed: a driver library may already be unloading when static destructors run.
  static auto& opened = *new std::map<std::pair<std::string, Wrapper>, BackendPtr>();
  BackendPtr& backend = opened[{api, wrap}];
  if (!backend)
    backend = make_gpu_backend(wrap != nullptr ? wrap(open_driver(api)) : open_driver(api));
  return *backend;
}

// The host's copies of the inputs that the spec marks as constant, whose facts it is given.
std::vector<BufferPtr> describe_constants(KernelSpec& spec, const std::vector<Bytes>& inputs) {
  std::vector<BufferPtr> constants(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!spec.is_constant(i)) continue;
    constants[i] = allocate_host(inputs[i].size());
    std::ranges::copy(inputs[i], constants[i]->host_data());
    if (i < spec.inputs.size()) spec.constants[i] = facts_of(*constants[i], spec.inputs[i]);
  }
  return constants;
}

bool is_nan(DataType type, std::uint64_t bits) {
  if (!kFloats.contains(type)) return false;
  return (bits & (element_bits(type, -0.0) - 1)) > element_bits(type, INFINITY);
}

}  // namespace

std::uint64_t awkward_bits(DataType type, Random& random) {
  const int width = 8 * static_cast<int>(size_of(type));
  const std::uint64_t sign = random() % 2 << (width - 1);
  const std::uint64_t nudge = random() % 3 - 1;
  switch (random() % 6) {
    case 0: return sign + nudge;
    case 1: return sign ^ (element_bits(type, INFINITY) + nudge);
    case 2: return sign ^ (random() >> (64 - width) >> random() % width);
    case 3: return sign ^ (element_bits(type, std::ldexp(random() % 8, random() % 66 - 2)) + nudge);
    default: return random();
  }
}

std::uint64_t small_whole_numbers(DataType type, Random& random) {
  return element_bits(type, static_cast<double>(random() % 3) - 1);
}

Bytes random_buffer(const View& view, const Values& values, Random& random) {
  const DataType part = real_type_of(view.type);
  const std::size_t size = size_of(part);
  Bytes bytes((footprint(view).end + kGuardElements) * size_of(view.type));
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const std::uint64_t bits = values(part, random);
    std::memcpy(&bytes[at], &bits, size);
  }
  return bytes;
}

Dims random_shape(Random& random) {
  const int rank = 1 + static_cast<int>(random() % 4);
  const std::uint64_t longest = std::array{3000U, 90U, 20U, 9U}[rank - 1];
  Dims shape;
  while (shape.size() < rank) shape.push_back(2 + static_cast<std::int64_t>(random() % longest));
  return shape;
}

View strided(DataType type, const Dims& shape, const Dims& strides, std::int64_t gap) {
  View view{type, shape, strides};
  view.offset = gap - footprint(view).begin;
  return view;
}

View dense(DataType type, const Dims& shape, std::int64_t gap) {
  return strided(type, shape, View::dense({type, shape}).strides, gap);
}

View random_view(DataType type, const Dims& shape, Random& random, bool may_repeat) {
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  std::vector<int> inner_first(shape.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (one_in(3)) std::shuffle(inner_first.begin(), inner_first.end(), random);

  Dims strides = Dims::filled(shape.size(), 0);
  std::int64_t stride = 1;
  for (const int axis : inner_first) {
    if (may_repeat && one_in(5)) continue;
    if (one_in(4)) stride += 1 + static_cast<std::int64_t>(random() % 3);
    strides[axis] = one_in(6) ? -stride : stride;
    stride *= shape[axis];
  }
  return strided(type, shape, strides, one_in(2) ? 0 : static_cast<std::int64_t>(random() % 300));
}

KernelSpec binary_spec(ElementOp op, const View& a, const View& b, const View& output) {
  Expression e;
  const int first = e.input(0, a.type);
  e.finish(e.binary(op, first, e.input(1, b.type)));
  return {MapPrimitive{e}, {a, b}, output};
}

KernelSpec cast_spec(const View& x, const View& output) {
  Expression e;
  e.finish(e.cast(e.input(0, x.type), output.type));
  return {MapPrimitive{e}, {x}, output};
}

KernelSpec select_spec(const View& condition, const View& x, const View& y, const View& output) {
  Expression e;
  const int chooses_x = e.input(0, condition.type);
  const int first = e.input(1, x.type);
  e.finish(e.select(chooses_x, first, e.input(2, y.type)));
  return {MapPrimitive{e}, {condition, x, y}, output};
}

KernelSpec reduce_spec(const ReducePrimitive& reduce, const View& x, DataType output_type,
                       std::int64_t output_gap) {
  const Dims kept = x.shape.slice(0, x.rank() - reduce.reduced_rank);
  return {reduce, {x}, dense(output_type, kept, output_gap)};
}

KernelSpec coalesced(KernelSpec spec) {
  spec.inputs.push_back(spec.output);
  coalesce(spec.inputs, 0, spec.output.rank());
  spec.output = spec.inputs.back();
  spec.inputs.pop_back();
  return spec;
}

std::string describe(const KernelSpec& spec) {
  std::vector<View> views = spec.inputs;
  views.push_back(spec.output);
  std::string text;
  for (const View& view : views) {
    text += fmt::format("\n  {} by {} from {}", view.info(), view.strides, view.offset);
  }
  return text;
}

void run(Backend& backend, const KernelSpec& spec, const Bindings& bindings) {
  const Routine routine = backend.prepare(spec);
  Bindings all = bindings;
  all.workspace = backend.allocate(routine.workspace_bytes);
  for (const Packing& packing : routine.packings) {
    const BufferPtr packed = packing.pack(bindings.constants);
    all.inputs[packing.input] = backend.allocate(packed->size());
    backend.upload({packed->host_data(), packed->size()}, all.inputs[packing.input], 0);
  }
  for (const auto& kernel : routine.kernels) {
    const BufferPtr scratch = allocate_host(kernel->traits().scratch_bytes);
    kernel->run(all, kernel->window(), {scratch->host_data(), scratch->size()});
  }
}

Bytes output_on(Backend& backend, const KernelSpec& spec, const std::vector<Bytes>& inputs,
                Bytes output, bool in_place) {
  const auto upload = [&](const Bytes& bytes) {
    BufferPtr buffer = backend.allocate(bytes.size());
    backend.upload(bytes, buffer, 0);
    return buffer;
  };
  Bindings bindings;
  for (const Bytes& input : inputs) bindings.inputs.push_back(upload(input));
  bindings.output = in_place ? bindings.inputs[0] : upload(output);
  KernelSpec described = spec;
  const std::vector<BufferPtr> constants = describe_constants(described, inputs);
  bindings.constants = constants;
  run(backend, described, bindings);
  backend.download(bindings.output, 0, output);
  return output;
}

Backend& neon() { return *Internal::backend(neon_device()); }

Backend& GpuTest::gpu() { return open_backend(GetParam(), nullptr); }
Backend& GpuTest::tiny_gpu() { return open_backend(GetParam(), with_tiny_limits); }
Backend& GpuTest::mali_like_gpu() { return open_backend(GetParam(), as_on_a_mali); }
Backend& GpuTest::baseline_gpu() { return open_backend(GetParam(), without_capabilities); }

::testing::AssertionResult GpuTest::agrees_with_neon(Backend& backend, const KernelSpec& spec,
                                                     const Values& values, bool in_place) {
  std::vector<Bytes> inputs(spec.inputs.size());
  std::transform(spec.inputs.begin(), spec.inputs.end(), inputs.begin(),
                 [&](const View& view) { return random_buffer(view, values, random_); });
  const Bytes before = random_buffer(spec.output, awkward_bits, random_);
  KernelSpec plain = spec;
  plain.constants.clear();
  plain.fast_math = {};
  const Bytes wanted = output_on(neon(), plain, inputs, before, in_place);
  const Bytes got = output_on(backend, spec, inputs, before, in_place);

  const DataType type = real_type_of(spec.output.type);
  const std::size_t size = size_of(type);
  for (std::size_t at = 0; at < got.size(); at += size) {
    std::uint64_t a = 0;
    std::uint64_t b = 0;
    std::memcpy(&a, &got[at], size);
    std::memcpy(&b, &wanted[at], size);
    if (a == b || (is_nan(type, a) && is_nan(type, b))) continue;
    return ::testing::AssertionFailure()
           << fmt::format("element {} of the buffer is {:#x}, but {:#x} on NEON, for:{}", at / size,
                          a, b, describe(spec));
  }
  return ::testing::AssertionSuccess();
}

std::vector<std::string> gpu_apis() {
  std::vector<std::string> apis;
  if (TERCET_OPENCL) apis.emplace_back("opencl");
  if (TERCET_VULKAN) apis.emplace_back("vulkan");
  return apis;
}

std::vector<std::string> one_gpu_api() {
  return is_full_run() ? gpu_apis() : std::vector{gpu_apis().back()};
}

}  // namespace tercet::testing
