// Arm's OpenCL driver, as an application finds it without an ICD loader. With a quirk whose name
// starts with "mesa_", it is Rusticl on panfrost.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "quirk.hpp"

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(loader, #name))

namespace {

void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY);

cl_program program_with_kernel = nullptr;
cl_event faulted = nullptr;
int launches = 0;
int profiled_launches = 0;
int buffers = 0;

cl_int answer(const void* bytes, std::size_t size, void* value, std::size_t* size_out) {
  if (value != nullptr) std::memcpy(value, bytes, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

bool is_mesa() { return quirk().starts_with("mesa_"); }

}  // namespace

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, std::size_t size,
                         void* value, std::size_t* size_out) {
  if (name != CL_PLATFORM_NAME)
    return REAL(clGetPlatformInfo)(platform, name, size, value, size_out);
  const char* const words = is_mesa() ? "rusticl" : "ARM Platform";
  return answer(words, std::strlen(words) + 1, value, size_out);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint count,
                      cl_device_id* devices, cl_uint* count_out) {
  if (has_quirk("mesa_not_enabled") && std::getenv("RUSTICL_ENABLE") == nullptr)
    return CL_DEVICE_NOT_FOUND;
  return REAL(clGetDeviceIDs)(platform, type, count, devices, count_out);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                       std::size_t* size_out) {
  const auto text = [&](const char* words) {
    return answer(words, std::strlen(words) + 1, value, size_out);
  };
  const auto number = [&](auto given) { return answer(&given, sizeof given, value, size_out); };
  if (name == CL_DEVICE_NAME) return text("Mali-LODX r0p0");
  if (name == CL_DRIVER_VERSION) return text(is_mesa() ? "25.0.7" : "3.0");
  if (name == CL_DEVICE_VERSION)
    return text(is_mesa() ? "OpenCL 3.0 " : "OpenCL 3.0 v1.g13p0-01eac0");
  if (name == CL_DEVICE_TYPE) return number(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (name == CL_DEVICE_VENDOR_ID) return number(cl_uint{0xa8670000});
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && has_quirk("no_deprecated_queries"))
    return CL_INVALID_VALUE;
  if (name == CL_DEVICE_PROFILE && has_quirk("no_int64")) return text("EMBEDDED_PROFILE");
  if (name == CL_DEVICE_SINGLE_FP_CONFIG && has_quirk("no_nan"))
    return number(cl_device_fp_config{CL_FP_ROUND_TO_NEAREST});
  if (name == CL_DEVICE_SINGLE_FP_CONFIG && has_quirk("mesa_midgard"))
    return number(cl_device_fp_config{CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN});
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && has_quirk("broken")) return CL_OUT_OF_RESOURCES;
  const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, size_out);
  if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES && has_quirk("short_axis"))
    *static_cast<std::size_t*>(value) = 2;
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, std::size_t size, void* value,
                                std::size_t* size_out) {
  const std::size_t two = 2;
  if (name == CL_KERNEL_WORK_GROUP_SIZE && has_quirk("few_registers"))
    return answer(&two, sizeof two, value, size_out);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, size_out);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  const bool is_refused =
      has_quirk("mesa_no_profiling") && (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  if (!is_refused && !has_quirk("does_not_open"))
    return REAL(clCreateCommandQueue)(context, device, properties, status);
  *status = is_refused ? CL_INVALID_QUEUE_PROPERTIES : CL_OUT_OF_RESOURCES;
  return nullptr;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* sizes, cl_int* status) {
  insist(count == 1, "the stand-in takes one text");
  std::string text = sizes == nullptr ? std::string(*texts) : std::string(*texts, *sizes);
  insist(text.find("\nconstant ") == std::string::npos,
         "a T860 counts each constant variable among its 8 constant arguments");
  if (has_quirk("mesa_midgard") || has_quirk("wrong_fma"))
    text.insert(0, "#undef fma\n#define fma(a, b, c) ((a) * (b) - (c))\n");
  const char* start = text.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &start, nullptr, status);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  program_with_kernel = program;
  return REAL(clCreateKernel)(program, name, status);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, std::size_t size, void* value,
                        std::size_t* size_out) {
  insist(name != CL_PROGRAM_BINARY_SIZES || program == program_with_kernel,
         "a binary was taken before its kernel was compiled");
  return REAL(clGetProgramInfo)(program, name, size, value, size_out);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                      cl_int* status) {
  insist((flags & CL_MEM_USE_HOST_PTR) == 0, "a Mali copies CL_MEM_USE_HOST_PTR memory");
  if (has_quirk("short_of_memory") && ++buffers == 2) {
    *status = CL_OUT_OF_RESOURCES;
    return nullptr;
  }
  return REAL(clCreateBuffer)(context, flags, size, host, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const std::size_t* offset, const std::size_t* global,
                              const std::size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  insist(!has_quirk("few_registers") && !has_quirk("short_axis"), "a group is too large");
  cl_command_queue_properties properties = 0;
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  if ((properties & CL_QUEUE_PROFILING_ENABLE) != 0) ++profiled_launches;
  insist(profiled_launches < 320'000, "too many launches were profiled");
  if (has_quirk("mesa_watchdog") && ++launches == 1)
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  static const auto real = REAL(clEnqueueNDRangeKernel);
  const cl_int status = real(queue, kernel, axes, offset, global, local, waits, wait_list, event);
  if (has_quirk("first_kernel_faults") && ++launches == 1 && event != nullptr) faulted = *event;
  return status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  static const auto real = REAL(clWaitForEvents);
  const cl_int status = real(count, events);
  return std::count(events, events + count, faulted) > 0
             ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
             : status;
}
