// The OpenCL functions that the driver calls, found at run time.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shaders/driver/handle.hpp"

namespace tercet::opencl {

#define TERCET_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram)                \
  X(clCreateBuffer)                \
  X(clCreateCommandQueue)          \
  X(clCreateContext)               \
  X(clCreateKernel)                \
  X(clCreateProgramWithBinary)     \
  X(clCreateProgramWithSource)     \
  X(clCreateSubBuffer)             \
  X(clEnqueueMapBuffer)            \
  X(clEnqueueNDRangeKernel)        \
  X(clEnqueueReadBuffer)           \
  X(clEnqueueUnmapMemObject)       \
  X(clEnqueueWriteBuffer)          \
  X(clFinish)                      \
  X(clFlush)                       \
  X(clGetCommandQueueInfo)         \
  X(clGetDeviceIDs)                \
  X(clGetDeviceInfo)               \
  X(clGetEventInfo)                \
  X(clGetEventProfilingInfo)       \
  X(clGetKernelWorkGroupInfo)      \
  X(clGetMemObjectInfo)            \
  X(clGetPlatformIDs)              \
  X(clGetPlatformInfo)             \
  X(clGetProgramBuildInfo)         \
  X(clGetProgramInfo)              \
  X(clReleaseCommandQueue)         \
  X(clReleaseContext)              \
  X(clReleaseEvent)                \
  X(clReleaseKernel)               \
  X(clReleaseMemObject)            \
  X(clReleaseProgram)              \
  X(clRetainCommandQueue)          \
  X(clRetainContext)               \
  X(clRetainMemObject)             \
  X(clSetKernelArg)                \
  X(clWaitForEvents)

struct Api {
#define TERCET_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-*): a name
  TERCET_OPENCL_FUNCTIONS(TERCET_DECLARE)
#undef TERCET_DECLARE
};

/// Where OpenCL may be, in the order to try. Null stands for the program itself.
std::span<const char* const> library_names();

/// Nothing if one of the functions is missing.
std::optional<Api> load_api(void* library);

/// Throws unless `status` is CL_SUCCESS.
void check(cl_int status, std::string_view action);

/// Calls a function that returns a new object and takes a pointer to its status last.
template <class Create, class Release, class... Arguments>
auto create(std::string_view action, Create function, Release release, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status, action);
  return Handle(object, release);
}

/// A reference of our own to an object of the application's.
template <class T, class Retain, class Release>
Handle<T> share(T object, Retain retain, Release release) {
  check(retain(object), "retain an object");
  return Handle(object, release);
}

/// The text that a clGet...Info function gives for `subject`.
template <class Query, class... Subject>
std::string query_text(Query query, Subject... subject) {
  std::size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "read a property");
  std::string text(size, '\0');
  check(query(subject..., size, text.data(), nullptr), "read a property");
  text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
  return text;
}

/// The value that a clGet...Info function gives for `subject`.
template <class T, class Query, class... Subject>
T query_value(Query query, Subject... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some properties are handles
  check(query(subject..., sizeof value, &value, nullptr), "read a property");
  return value;
}

}  // namespace tercet::opencl
