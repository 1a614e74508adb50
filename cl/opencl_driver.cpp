#include "cl/opencl_driver.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "cl/devices.hpp"
#include "core/driver/device_list.hpp"
#include "core/driver/handle.hpp"
#include "core/driver/job_driver.hpp"

namespace tercet::opencl {
namespace {

/// Calls a function that returns a new object and takes a pointer to its status last.
template <class Create, class Release, class... Arguments>
auto create(std::string_view action, Create function, Release release, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status, action);
  return Handle(object, release);
}

struct Memory final : GpuMemory {
  Handle<cl_mem> buffer;
};

struct Program final : JobProgram {
  Handle<cl_kernel> kernel;
  std::size_t group_size = 0;
};

struct Binding {
  cl_mem buffer;
  cl_ulong word_offset;
};

struct Launch {
  const Program* program;
  std::size_t group_count;
};

/// Kernels are enqueued when their job is submitted, after one upload of all their parameters.
struct Job {
  std::vector<Launch> launches;
  std::vector<Binding> bindings;  ///< Of each launch in turn.
  std::vector<std::byte> parameters;
  Handle<cl_mem> parameter_buffer;
  std::array<Handle<cl_mem>, kDispatchesPerJob> parameter_blocks;  ///< Its sub-buffers.
  Handle<cl_event> last_event;
};

class Driver final : public JobDriver {
 public:
  Driver(const FoundDevice& device, bool maps_memory)
      : JobDriver(device.info, device.limits),
        cl_(device.api),
        device_(device.id),
        maps_memory_(maps_memory),
        parameter_stride_(std::max(kGpuParameterBytes, device.sub_buffer_alignment)),
        context_(create_context(device.platform)),
        kernel_queue_(create_queue()),
        transfer_queue_(create_queue()) {
    start();
  }
  ~Driver() override { stop(); }

 private:
  Handle<cl_context> create_context(cl_platform_id platform) const {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    return create("create a context", cl_.clCreateContext, cl_.clReleaseContext, properties.data(),
                  1, &device_, nullptr, nullptr);
  }

  Handle<cl_command_queue> create_queue() const {
    return create("create a queue", cl_.clCreateCommandQueue, cl_.clReleaseCommandQueue,
                  context_.get(), device_, 0);
  }

  Handle<cl_mem> create_buffer(cl_mem_flags access, std::size_t bytes) const {
    // On a Mali, only memory that the driver allocates this way is mapped without a copy.
    const cl_mem_flags flags = access | (maps_memory_ ? CL_MEM_ALLOC_HOST_PTR : 0);
    return create("allocate a buffer", cl_.clCreateBuffer, cl_.clReleaseMemObject, context_.get(),
                  flags, bytes, nullptr);
  }

  std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) override {
    auto memory = std::make_unique<Memory>();
    memory->buffer = create_buffer(CL_MEM_READ_WRITE, bytes);
    return memory;
  }

  Handle<cl_program> build(const GpuProgramSource& source) const {
    const char* text = source.text.c_str();
    auto program = create("create a program", cl_.clCreateProgramWithSource, cl_.clReleaseProgram,
                          context_.get(), 1, &text, nullptr);
    // Without -w, some drivers print their warnings.
    const cl_int status =
        cl_.clBuildProgram(program.get(), 1, &device_, "-cl-std=CL1.2 -w", nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail_to_compile(source, query_text(cl_.clGetProgramBuildInfo, program.get(), device_,
                                         CL_PROGRAM_BUILD_LOG));
    }
    check(status, "build a program");
    return program;
  }

  std::shared_ptr<JobProgram> create_program(const GpuProgramSource& source) override {
    auto program = std::make_shared<Program>();
    program->kernel = create("create a kernel", cl_.clCreateKernel, cl_.clReleaseKernel,
                             build(source).get(), "tercet_main");
    program->group_size = source.group_size;
    // A kernel that needs many registers gets smaller groups than the device allows.
    const auto largest_group = query_value<std::size_t>(
        cl_.clGetKernelWorkGroupInfo, program->kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE);
    if (source.group_size > largest_group) {
      fail(ErrorCode::DeviceFailure, "{}: {} has groups of {}, but the device can run only {}",
           info().name, source.name, source.group_size, largest_group);
    }
    return program;
  }

  cl_mem idle_buffer(const GpuMemory& memory) {
    wait_for(memory);
    return static_cast<const Memory&>(memory).buffer.get();
  }

  void* map(cl_mem buffer, cl_map_flags flags, std::size_t offset, std::size_t bytes) const {
    cl_int status = CL_SUCCESS;
    void* const mapped = cl_.clEnqueueMapBuffer(transfer_queue_.get(), buffer, CL_TRUE, flags,
                                                offset, bytes, 0, nullptr, nullptr, &status);
    check(status, "map a buffer");
    return mapped;
  }

  void unmap(cl_mem buffer, void* mapped) const {
    check(cl_.clEnqueueUnmapMemObject(transfer_queue_.get(), buffer, mapped, 0, nullptr, nullptr),
          "unmap a buffer");
    finish_transfers();
  }

  /// The kernels' queue may use a buffer only once the other queue is done with it.
  void finish_transfers() const { check(cl_.clFinish(transfer_queue_.get()), "finish a transfer"); }

  void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) override {
    cl_mem buffer = idle_buffer(to);
    if (maps_memory_) {
      void* const mapped = map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, offset, from.size());
      std::memcpy(mapped, from.data(), from.size());
      unmap(buffer, mapped);
    } else {
      check(cl_.clEnqueueWriteBuffer(transfer_queue_.get(), buffer, CL_FALSE, offset, from.size(),
                                     from.data(), 0, nullptr, nullptr),
            "write a buffer");
      finish_transfers();
    }
  }

  void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) override {
    cl_mem buffer = idle_buffer(from);
    if (maps_memory_) {
      void* const mapped = map(buffer, CL_MAP_READ, offset, to.size());
      std::memcpy(to.data(), mapped, to.size());
      unmap(buffer, mapped);
    } else {
      check(cl_.clEnqueueReadBuffer(transfer_queue_.get(), buffer, CL_TRUE, offset, to.size(),
                                    to.data(), 0, nullptr, nullptr),
            "read a buffer");
    }
  }

  void begin_job(std::size_t slot) override {
    Job& job = jobs_[slot];
    job.launches.clear();
    job.bindings.clear();
    job.last_event = {};
    if (!job.parameter_buffer) {
      job.parameters.resize(kDispatchesPerJob * parameter_stride_);
      job.parameter_buffer = create_buffer(CL_MEM_READ_ONLY, job.parameters.size());
    }
  }

  void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch) override {
    Job& job = jobs_[slot];
    const cl_buffer_region block{position * parameter_stride_, kGpuParameterBytes};
    if (!job.parameter_blocks[position]) {
      job.parameter_blocks[position] =
          create("create a sub-buffer", cl_.clCreateSubBuffer, cl_.clReleaseMemObject,
                 job.parameter_buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &block);
    }
    std::ranges::copy(std::as_bytes(dispatch.parameters), &job.parameters[block.origin]);
    for (const GpuBinding& binding : dispatch.bindings) {
      job.bindings.push_back({static_cast<const Memory&>(memory_of(binding.buffer)).buffer.get(),
                              binding.offset / sizeof(cl_uint)});
    }
    job.launches.push_back(
        {static_cast<const Program*>(dispatch.program.get()), dispatch.group_count});
  }

  void enqueue(const Launch& launch, cl_mem parameters, std::span<const Binding> bindings,
               cl_event* event) const {
    cl_kernel kernel = launch.program->kernel.get();
    cl_uint index = 0;
    const auto add_argument = [&](const void* value, std::size_t size) {
      check(cl_.clSetKernelArg(kernel, index++, size, value), "set a kernel's argument");
    };
    add_argument(&parameters, sizeof(cl_mem));
    for (const Binding& binding : bindings) {
      add_argument(&binding.buffer, sizeof(cl_mem));
      add_argument(&binding.word_offset, sizeof(cl_ulong));
    }
    const std::size_t invocations = launch.group_count * launch.program->group_size;
    check(cl_.clEnqueueNDRangeKernel(kernel_queue_.get(), kernel, 1, nullptr, &invocations,
                                     &launch.program->group_size, 0, nullptr, event),
          "launch a kernel");
  }

  void submit_job(std::size_t slot) override {
    Job& job = jobs_[slot];
    const std::size_t count = job.launches.size();
    if (count == 0) return;
    check(cl_.clEnqueueWriteBuffer(kernel_queue_.get(), job.parameter_buffer.get(), CL_FALSE, 0,
                                   count * parameter_stride_, job.parameters.data(), 0, nullptr,
                                   nullptr),
          "write kernels' parameters");
    cl_event event = nullptr;
    std::span<const Binding> bindings = job.bindings;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t binding_count = job.launches[i].program->binding_count;
      enqueue(job.launches[i], job.parameter_blocks[i].get(), bindings.first(binding_count),
              i + 1 == count ? &event : nullptr);
      bindings = bindings.subspan(binding_count);
    }
    job.last_event = Handle(event, cl_.clReleaseEvent);
    check(cl_.clFlush(kernel_queue_.get()), "submit kernels");
  }

  bool has_finished(std::size_t slot) override {
    const Handle<cl_event>& event = jobs_[slot].last_event;
    // Errors are negative, and wait_until_finished() reports them.
    return !event || query_value<cl_int>(cl_.clGetEventInfo, event.get(),
                                         CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
  }

  void wait_until_finished(std::size_t slot) override {
    const Handle<cl_event>& event = jobs_[slot].last_event;
    if (event) check(cl_.clWaitForEvents(1, &event.get()), "run kernels");
  }

  void drain() noexcept override { cl_.clFinish(kernel_queue_.get()); }

  const Api& cl_;
  cl_device_id device_;
  bool maps_memory_;
  std::size_t parameter_stride_;
  Handle<cl_context> context_;
  Handle<cl_command_queue> kernel_queue_;
  /// A queue of their own lets transfers pass kernels that use other buffers.
  Handle<cl_command_queue> transfer_queue_;
  std::array<Job, kJobSlots> jobs_;
};

}  // namespace
}  // namespace tercet::opencl

namespace tercet {

std::vector<DeviceInfo> list_opencl_devices() { return infos_of(opencl::found_devices()); }

std::unique_ptr<GpuDriver> open_opencl_driver(std::size_t index) {
  return open_opencl_driver_with(index, OpenClTransfers::Fastest);
}

std::unique_ptr<GpuDriver> open_opencl_driver_with(std::size_t index, OpenClTransfers transfers) {
  const opencl::FoundDevice& device = device_at(opencl::found_devices(), "opencl", index);
  return std::make_unique<opencl::Driver>(
      device, device.shares_host_memory && transfers == OpenClTransfers::Fastest);
}

}  // namespace tercet
