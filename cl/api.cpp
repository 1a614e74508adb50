#include "cl/api.hpp"

#include <dlfcn.h>

#include <array>

#include "core/base/fail.hpp"

namespace tercet::opencl {
namespace {

constexpr auto kLibraryNames = std::to_array<const char*>({
    nullptr,  // What the application links, or a checker such as Oclgrind preloads.
    "libOpenCL.so.1",
    "libOpenCL.so",
    // Mali's driver itself, where no ICD loader or .icd file is installed.
    "libMaliOpenCL.so.1",
    "libmali.so.1",
    "libmali.so",
    "libGLES_mali.so",
    "libOpenCL-pixel.so",
#ifdef __ANDROID__
    "/system/vendor/lib64/libOpenCL.so",
    "/system/lib64/libOpenCL.so",
    "/system/vendor/lib64/egl/libGLES_mali.so",
    "/system/lib64/egl/libGLES_mali.so",
#else
    "/usr/lib/aarch64-linux-gnu/mali/libMaliOpenCL.so.1",  // Rockchip's Debian packages.
#endif
});

}  // namespace

std::span<const char* const> library_names() { return kLibraryNames; }

std::optional<Api> load_api(void* library) {
  // A Pixel's library gives its functions only once enabled (TensorFlow Lite, opencl_wrapper.cc).
  auto* const enable = reinterpret_cast<void (*)()>(dlsym(library, "enableOpenCL"));
  auto* const load = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "loadOpenCLPointer"));
  const bool is_pixel = enable != nullptr && load != nullptr;
  if (is_pixel) enable();
  const auto find = [&](const char* name) { return is_pixel ? load(name) : dlsym(library, name); };
  Api api;
#define TERCET_LOAD(name)                                       \
  api.name = reinterpret_cast<decltype(api.name)>(find(#name)); \
  if (api.name == nullptr) return std::nullopt;
  TERCET_OPENCL_FUNCTIONS(TERCET_LOAD)
#undef TERCET_LOAD
  return api;
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    fail(ErrorCode::OutOfMemory, "OpenCL has no memory to {} (error {})", action, status);
  }
  fail(ErrorCode::DeviceFailure, "OpenCL failed to {} (error {})", action, status);
}

}  // namespace tercet::opencl
