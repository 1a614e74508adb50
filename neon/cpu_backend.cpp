#include "neon/cpu_backend.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <variant>

#include "core/base/fail.hpp"
#include "neon/families.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/strings/string_map.hpp"

namespace tercet {
namespace {

std::string vector_unit() {
#if HWY_ARCH_X86
  // Older targets have no fused multiply-add, on which the error bounds rest.
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  if (usable == 0) fail(ErrorCode::DeviceNotFound, "cpu: an x86-64 processor needs AVX2 and FMA");
  return (usable & HWY_AVX3) != 0 ? "AVX-512" : "AVX2";
#else
  return "NEON";
#endif
}

Routine prepare_family(const KernelSpec& spec) {
  return std::visit([&](const auto& family) { return neon::prepare(family, spec); },
                    spec.primitive);
}

// Whether a map fits into a kernel depends on that kernel's plan, which is cheap to make.
Status supports_fused(const KernelSpec& spec) {
  try {
    prepare_family(spec);
  } catch (const Error& error) {
    return {error.code(), error.what()};
  }
  return {};
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) {
    info_.name = "cpu";
    info_.hardware = vector_unit();
    info_.driver = fmt::format("Highway {}", TERCET_HIGHWAY_VERSION);
    info_.threads = threads;
  }

  const DeviceInfo& info() const override { return info_; }
  DeviceCounters counters() const override { return {}; }
  int channel_block() const override {
    using namespace neon::product;
    return static_cast<int>(find_product_kernel(Arithmetic::Float)->lanes);
  }
  bool has_half_arithmetic() const override { return neon::cpu_has(neon::CpuFeature::Float16); }

  BufferPtr allocate(std::size_t bytes) override { return allocate_host(bytes); }
  void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    std::copy(from.begin(), from.end(), to->host_data() + offset);
  }
  void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    std::copy_n(from->host_data() + offset, to.size(), to.begin());
  }

  Status supports(const KernelSpec& spec) const override {
    if (spec.load || spec.store) return supports_fused(spec);
    const auto* map = std::get_if<MapPrimitive>(&spec.primitive);
    if (map == nullptr || !neon::has_strings(map->expression)) return {};
    return neon::supports_string_map(map->expression);
  }
  Routine prepare(const KernelSpec& spec) override {
    // Asking about a fused kernel would prepare it twice.
    if (const Status status = spec.load || spec.store ? Status() : supports(spec); !status)
      throw Error(status.code(), status.message());
    return prepare_family(spec);
  }

  void flush() override {}
  void finish() override {}

 private:
  DeviceInfo info_;
};

}  // namespace

BackendPtr make_cpu_backend(int threads) { return std::make_shared<CpuBackend>(threads); }

}  // namespace tercet
