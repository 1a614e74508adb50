#include "cl/opencl_driver.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "cl/mapping.hpp"
#include "cl/program.hpp"
#include "cl/queues.hpp"
#include "shaders/driver/device_list.hpp"
#include "shaders/driver/handle.hpp"
#include "shaders/driver/job_driver.hpp"

namespace tercet::opencl {
namespace {

struct Memory final : GpuMemory {
  Handle<cl_mem> buffer;
};

struct Binding {
  cl_mem buffer;
  cl_ulong word_offset;
};

struct QueuedKernel {
  const ClProgram* program;
  std::size_t group_count;
  bool is_stamped;
  Handle<cl_event> event{};  ///< Once it is enqueued.
};

/// Kernels are enqueued when their job is submitted, after at most one upload of their parameters.
struct Job {
  std::vector<QueuedKernel> launches;
  std::vector<Binding> bindings;  ///< Of each launch in turn.
  std::vector<std::byte> parameters;
  bool has_new_parameters = false;  ///< A repeated run finds its own in the buffer.
  Handle<cl_mem> parameter_buffer;
  std::array<Handle<cl_mem>, kDispatchesPerJob> parameter_blocks;  ///< Its sub-buffers.

  // The count of finished groups only ever grows, which spares each job a write.
  Handle<cl_mem> counter;
  cl_uint count = 0;  ///< Read at the end of the job.
  cl_uint earlier_count = 0;
  Handle<cl_event> counted;  ///< That read, if any of the job's programs counts.
};

GpuLimits restricted(GpuLimits limits, const GpuFeatures& features) {
  limits.capabilities = common_to(limits.capabilities, features.capabilities);
  return limits;
}

class Driver final : public JobDriver {
 public:
  Driver(const FoundDevice& device, Queues queues, const GpuFeatures& features)
      : JobDriver(device.info, restricted(device.limits, features), describe_compiler(device)),
        device_(device),
        cl_(device_.api),
        maps_memory_(device.shares_host_memory && features.shares_host_memory),
        is_coherent_(features.has_coherent_memory),
        parameter_stride_(std::max(std::bit_ceil(kGpuParameterBytes), device.sub_buffer_alignment)),
        queues_(std::move(queues)) {
    start();
  }
  ~Driver() override { stop(); }

 private:
  Handle<cl_mem> create_buffer(cl_mem_flags access, std::size_t bytes,
                               void* contents = nullptr) const {
    // On a Mali, only memory that the driver allocates this way is mapped without a copy.
    const cl_mem_flags flags = access | (maps_memory_ ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    cl_mem buffer = cl_.clCreateBuffer(queues_.context(), flags, bytes, contents, &status);
    // Here, unlike at a launch, a lack of resources is a lack of memory.
    check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status,
          "allocate a buffer");
    return {buffer, cl_.clReleaseMemObject};
  }

  std::unique_ptr<GpuMemory> create_memory(std::size_t bytes) override {
    auto memory = std::make_unique<Memory>();
    memory->buffer = create_buffer(CL_MEM_READ_WRITE, bytes);
    return memory;
  }

  std::unique_ptr<GpuMemory> adopt_memory(const CallersBuffer& callers) override {
    if (!queues_.are_callers()) return nullptr;
    auto* const buffer = std::bit_cast<cl_mem>(static_cast<std::uintptr_t>(callers.handle));
    if (query_value<cl_context>(cl_.clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) !=
        queues_.context()) {
      reject("the buffer belongs to another context than that of {}", info().name);
    }
    auto memory = std::make_unique<Memory>();
    memory->buffer = share(buffer, cl_.clRetainMemObject, cl_.clReleaseMemObject);
    memory->is_read_only = (callers.flags & CL_MEM_READ_ONLY) != 0;
    return memory;
  }

  CompiledProgram create_program(const GpuProgramSource& source, bool wants_binary) override {
    return compile_source(device_, queues_.context(), source, wants_binary);
  }

  std::shared_ptr<JobProgram> load_program(const GpuProgramSource& source,
                                           std::string_view binary) override {
    return load_binary(device_, queues_.context(), source, binary);
  }

  cl_mem idle_buffer(const GpuMemory& memory) {
    wait_for(memory);
    return static_cast<const Memory&>(memory).buffer.get();
  }

  Mapping map(cl_mem buffer, cl_map_flags flags, std::size_t offset, std::size_t bytes) const {
    return {cl_, queues_.for_transfers(), buffer, flags, offset, bytes, is_coherent_};
  }

  /// The kernels' queue may use a buffer only once the other queue is done with it.
  void finish_transfers() const {
    check(cl_.clFinish(queues_.for_transfers()), "finish a transfer");
  }

  void upload(std::span<const std::byte> from, GpuMemory& to, std::size_t offset) override {
    cl_mem buffer = idle_buffer(to);
    if (maps_memory_) {
      Mapping mapping = map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, offset, from.size());
      std::memcpy(mapping.data(), from.data(), from.size());
      mapping.unmap();
    } else {
      check(cl_.clEnqueueWriteBuffer(queues_.for_transfers(), buffer, CL_FALSE, offset, from.size(),
                                     from.data(), 0, nullptr, nullptr),
            "write a buffer");
    }
    finish_transfers();
  }

  void download(GpuMemory& from, std::size_t offset, std::span<std::byte> to) override {
    cl_mem buffer = idle_buffer(from);
    if (maps_memory_) {
      Mapping mapping = map(buffer, CL_MAP_READ, offset, to.size());
      std::memcpy(to.data(), mapping.data(), to.size());
      mapping.unmap();
      finish_transfers();
    } else {
      check(cl_.clEnqueueReadBuffer(queues_.for_transfers(), buffer, CL_TRUE, offset, to.size(),
                                    to.data(), 0, nullptr, nullptr),
            "read a buffer");
    }
  }

  void begin_job(std::size_t slot) override {
    Job& job = jobs_[slot];
    job.launches.clear();
    job.bindings.clear();
    job.counted = {};
    if (!job.counter)
      job.counter =
          create_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof job.count, &job.count);
    if (!job.parameter_buffer) {
      job.parameters.resize(kDispatchesPerJob * parameter_stride_);
      job.parameter_buffer = create_buffer(CL_MEM_READ_ONLY, job.parameters.size());
      job.has_new_parameters = true;
    }
  }

  void record(std::size_t slot, std::size_t position, const GpuDispatch& dispatch,
              bool is_stamped) override {
    Job& job = jobs_[slot];
    const cl_buffer_region block{position * parameter_stride_, kGpuParameterBytes};
    if (!job.parameter_blocks[position]) {
      job.parameter_blocks[position] =
          create("create a sub-buffer", cl_.clCreateSubBuffer, cl_.clReleaseMemObject,
                 job.parameter_buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &block);
    }
    const ParameterBlock parameters = parameter_block(dispatch);
    if (std::memcmp(&job.parameters[block.origin], parameters.data(), block.size) != 0) {
      std::memcpy(&job.parameters[block.origin], parameters.data(), block.size);
      job.has_new_parameters = true;
    }
    for (const GpuBinding& binding : dispatch.bindings) {
      job.bindings.push_back({static_cast<const Memory&>(memory_of(binding.buffer)).buffer.get(),
                              binding.offset / sizeof(cl_uint)});
    }
    job.launches.push_back(
        {static_cast<const ClProgram*>(dispatch.program.get()), dispatch.group_count, is_stamped});
  }

  void set_arguments(const Job& job, std::size_t position,
                     std::span<const Binding> bindings) const {
    const ClProgram& program = *job.launches[position].program;
    cl_kernel kernel = program.kernel.get();
    cl_uint index = 0;
    const auto add_argument = [&](const void* value, std::size_t size) {
      check(cl_.clSetKernelArg(kernel, index++, size, value), "set a kernel's argument");
    };
    add_argument(&job.parameter_blocks[position].get(), sizeof(cl_mem));
    for (const Binding& binding : bindings) {
      add_argument(&binding.buffer, sizeof(cl_mem));
      add_argument(&binding.word_offset, sizeof(cl_ulong));
    }
    if (program.counts_groups) add_argument(&job.counter.get(), sizeof(cl_mem));
    if (program.pushed_words > 0)
      add_argument(&job.parameters[position * parameter_stride_],
                   program.pushed_words * sizeof(cl_uint));
  }

  /// On the kernels' queue the write would wait for the job before, and the GPU for the write.
  /// Only the application's queue has no other beside it.
  void write_parameters(Job& job, cl_command_queue kernels) const {
    if (!std::exchange(job.has_new_parameters, false)) return;
    const bool is_apart = !queues_.are_callers();
    check(cl_.clEnqueueWriteBuffer(
              is_apart ? queues_.for_transfers() : kernels, job.parameter_buffer.get(), CL_FALSE, 0,
              job.launches.size() * parameter_stride_, job.parameters.data(), 0, nullptr, nullptr),
          "write kernels' parameters");
    if (is_apart) finish_transfers();
  }

  void enqueue(cl_command_queue queue, QueuedKernel& launch) const {
    cl_event event = nullptr;
    const std::size_t invocations = launch.group_count * launch.program->group_size;
    check(cl_.clEnqueueNDRangeKernel(queue, launch.program->kernel.get(), 1, nullptr, &invocations,
                                     &launch.program->group_size, 0, nullptr, &event),
          "launch a kernel");
    launch.event = Handle(event, cl_.clReleaseEvent);
  }

  void submit_job(std::size_t slot) override {
    Job& job = jobs_[slot];
    const std::size_t count = job.launches.size();
    if (count == 0) return;
    cl_command_queue queue = queues_.for_kernels(
        std::ranges::any_of(job.launches, &QueuedKernel::is_stamped), count + 2);
    write_parameters(job, queue);
    std::span<const Binding> bindings = job.bindings;
    for (std::size_t i = 0; i < count; ++i) {
      QueuedKernel& launch = job.launches[i];
      const std::size_t binding_count = launch.program->binding_count;
      set_arguments(job, i, bindings.first(binding_count));
      enqueue(queue, launch);
      bindings = bindings.subspan(binding_count);
    }
    if (std::ranges::any_of(job.launches,
                            [](const QueuedKernel& each) { return each.program->counts_groups; }))
      enqueue_count(queue, job);
    check(cl_.clFlush(queue), "submit kernels");
  }

  void enqueue_count(cl_command_queue queue, Job& job) const {
    cl_event event = nullptr;
    check(cl_.clEnqueueReadBuffer(queue, job.counter.get(), CL_FALSE, 0, sizeof job.count,
                                  &job.count, 0, nullptr, &event),
          "count finished groups");
    job.counted = Handle(event, cl_.clReleaseEvent);
  }

  std::uint32_t take_finished_groups(std::size_t slot) override {
    Job& job = jobs_[slot];
    check(cl_.clWaitForEvents(1, &job.counted.get()), "count finished groups");
    return job.count - std::exchange(job.earlier_count, job.count);
  }

  bool has_finished(std::size_t slot) override {
    const std::vector<QueuedKernel>& launches = jobs_[slot].launches;
    // Errors are negative, and wait_until_finished() reports them.
    return launches.empty() ||
           query_value<cl_int>(cl_.clGetEventInfo, launches.back().event.get(),
                               CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
  }

  void wait_until_finished(std::size_t slot) override {
    const std::vector<QueuedKernel>& launches = jobs_[slot].launches;
    if (launches.empty()) return;
    // A kernel that a fault or the watchdog ends need not fail those after it.
    std::array<cl_event, kDispatchesPerJob> events{};
    std::ranges::transform(launches, events.begin(),
                           [](const QueuedKernel& launch) { return launch.event.get(); });
    check(cl_.clWaitForEvents(launches.size(), events.data()), "run kernels");
  }

  bool has_timestamps() override { return queues_.can_profile(); }

  std::optional<Timestamps> timestamps(std::size_t slot, std::size_t position) override {
    const auto stamp = [&](cl_profiling_info name) {
      return std::chrono::nanoseconds(query_value<cl_long>(
          cl_.clGetEventProfilingInfo, jobs_[slot].launches[position].event.get(), name));
    };
    try {
      return Timestamps{stamp(CL_PROFILING_COMMAND_QUEUED), stamp(CL_PROFILING_COMMAND_START),
                        stamp(CL_PROFILING_COMMAND_END)};
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void drain() noexcept override { queues_.drain(); }

  FoundDevice device_;
  const Api& cl_;
  bool maps_memory_;
  bool is_coherent_;
  std::size_t parameter_stride_;
  Queues queues_;
  std::array<Job, kJobSlots> jobs_;
};

}  // namespace
}  // namespace tercet::opencl

namespace tercet {

std::vector<DeviceInfo> list_opencl_devices() { return infos_of(opencl::found_devices()); }
std::string opencl_advice() { return opencl::advice(); }

std::unique_ptr<GpuDriver> open_opencl_driver(std::size_t index, const GpuFeatures& features) {
  const opencl::FoundDevice& device = device_at(opencl::found_devices(), "opencl", index);
  return std::make_unique<opencl::Driver>(device, opencl::Queues(device), features);
}

std::unique_ptr<GpuDriver> adopt_opencl_queue(cl_context context, cl_command_queue queue) {
  if (context == nullptr || queue == nullptr) reject("the context or the queue is null");
  opencl::FoundDevice device = opencl::device_of(queue);
  device.info.name = "opencl:adopted";
  return std::make_unique<opencl::Driver>(device, opencl::Queues(device, context, queue),
                                          GpuFeatures{});
}

CallersBuffer describe_opencl_buffer(cl_mem buffer) {
  using opencl::query_value;
  if (buffer == nullptr) reject("the buffer is null");
  const auto query = opencl::applications_api().clGetMemObjectInfo;
  if (query_value<cl_mem_object_type>(query, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    reject("the memory object is an image or a pipe; it must be a buffer");
  }
  const auto flags = query_value<cl_mem_flags>(query, buffer, CL_MEM_FLAGS);
  if ((flags & CL_MEM_WRITE_ONLY) != 0) {
    reject("the buffer is CL_MEM_WRITE_ONLY; kernels must be able to read it, even as an output");
  }
  return {reinterpret_cast<std::uintptr_t>(buffer),
          query_value<std::size_t>(query, buffer, CL_MEM_SIZE), static_cast<std::uint32_t>(flags)};
}

}  // namespace tercet
