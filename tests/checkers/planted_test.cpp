// Faults that leave no wrong result, and that check.sh must fail all the same.
#include <gtest/gtest.h>

#include <array>

#if TERCET_OPENCL
#include "cl/opencl_driver.hpp"
#endif
#if TERCET_VULKAN
#include "shaders/driver/device_list.hpp"
#include "vulkan/block.hpp"
#include "vulkan/recording.hpp"
#endif

namespace tercet {
namespace {

#if TERCET_OPENCL
void run_statement(const std::string& statement) {
  const std::unique_ptr<GpuDriver> driver = open_opencl_driver(0);
  const std::string head = "kernel void tercet_main(constant uint4* p, global uint* x, ulong at)";
  const std::array bindings{GpuBinding{driver->allocate(256), 0, 256}};
  driver->dispatch(
      {driver->compile({"planted", head + "{" + statement + "}", 1, 4}), bindings, {}, 2});
  driver->finish();
  open_opencl_driver(0);  // A later context must not wipe the finding.
}

TEST(Planted, race) { EXPECT_NO_THROW(run_statement("x[0] = get_global_id(0);")); }
TEST(Planted, stray_write) { EXPECT_NO_THROW(run_statement("x[57 + get_global_id(0)] = 1;")); }
#endif

#if TERCET_VULKAN
void copy_twice_without_a_barrier() {
  using namespace vulkan;
  const auto context = std::make_shared<Context>(found_devices().at(0));
  const Block a(context, 256, MemoryUse::DeviceOnly);
  const Block b(context, 256, MemoryUse::DeviceOnly);
  const BufferRange first{a.buffer(), 0, 256};
  const BufferRange second{b.buffer(), 0, 256};
  const Command copy{.range_count = 2};
  vulkan::Recording(context).record({{copy, copy}, {first, second, second, first}, {}}, nullptr);
  create_instance(open_library(library_names()[0]));  // Nor a later instance.
}

TEST(Planted, hazard) { EXPECT_NO_THROW(copy_twice_without_a_barrier()); }
#endif

}  // namespace
}  // namespace tercet
