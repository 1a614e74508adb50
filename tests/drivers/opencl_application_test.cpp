#if TERCET_OPENCL

#include <gmock/gmock.h>

#include "application.hpp"
#include "cl/queues.hpp"
#include "support/errors.hpp"
#include "tercet/opencl.hpp"

namespace tercet::testing {
namespace {

constexpr std::size_t kBytes = Application::kFloats * sizeof(float);

struct OpenClApplication final : Application {
  Device adopt() const override { return opencl::adopt(queues.context(), queue); }
  Tensor wrap(const Device& device, const TensorInfo& info, const Dims& strides,
              std::size_t offset) const override {
    return opencl::wrap(device, buffer.get(), info, strides, offset);
  }
  void submit(const Device& device) const override { opencl::submit(device); }

  void write(const std::vector<float>& values) override {
    written = values;
    opencl::check(cl.clEnqueueWriteBuffer(queue, buffer.get(), CL_FALSE, 0, kBytes, written.data(),
                                          0, nullptr, nullptr),
                  "write");
  }
  std::vector<float> read() override {
    std::vector<float> values(kFloats);
    opencl::check(cl.clEnqueueReadBuffer(queue, buffer.get(), CL_TRUE, 0, kBytes, values.data(), 0,
                                         nullptr, nullptr),
                  "read");
    return values;
  }

  Handle<cl_mem> create_buffer(cl_mem_flags flags) const {
    return opencl::create("allocate", cl.clCreateBuffer, cl.clReleaseMemObject, queues.context(),
                          flags, kBytes, nullptr);
  }

  const opencl::FoundDevice& found = opencl::found_devices().at(0);
  const opencl::Api& cl = found.api;
  std::vector<float> written;
  opencl::Queues queues{found};
  cl_command_queue queue = queues.for_transfers();
  Handle<cl_mem> buffer = create_buffer(CL_MEM_READ_WRITE);
};

TEST(opencl_adoption, RejectsAQueueThatItCannotUse) {
  const OpenClApplication ours;
  const OpenClApplication other;
  const auto unordered =
      opencl::create("make a queue", ours.cl.clCreateCommandQueue, ours.cl.clReleaseCommandQueue,
                     ours.queues.context(), ours.found.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto adopting = [&](cl_command_queue queue) {
    return [&, queue] { opencl::adopt(ours.queues.context(), queue); };
  };
  EXPECT_THAT(adopting(unordered.get()), Rejects("must be an in-order queue"));
  EXPECT_THAT(adopting(other.queue), Rejects("another context"));
  EXPECT_THAT(adopting(nullptr), Rejects("null"));
}

TEST(opencl_adoption, HoldsBuffersToTheirContextAndFlags) {
  const OpenClApplication ours;
  const OpenClApplication other;
  const Device device = ours.adopt();
  const auto wrap = [&](const Handle<cl_mem>& buffer) {
    return opencl::wrap(device, buffer.get(), {DataType::Float, {4}});
  };
  EXPECT_THAT([&] { wrap({}); }, Rejects("null"));
  EXPECT_THAT([&] { wrap(other.buffer); }, Rejects("another context"));
  EXPECT_THAT([&] { wrap(ours.create_buffer(CL_MEM_WRITE_ONLY)); }, Rejects("CL_MEM_WRITE_ONLY"));

  const Tensor read_only = wrap(ours.create_buffer(CL_MEM_READ_ONLY));
  const Tensor writable = wrap(ours.buffer);
  EXPECT_THAT([&] { compute_into(Unary{UnaryOp::Neg}, {writable}, read_only); },
              Rejects("read-only"));
  EXPECT_NO_THROW(compute_into(Unary{UnaryOp::Neg}, {read_only}, writable));
}

}  // namespace

std::unique_ptr<Application> start_opencl_application() {
  return std::make_unique<OpenClApplication>();
}

}  // namespace tercet::testing

#endif
