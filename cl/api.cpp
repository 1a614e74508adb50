#include "cl/api.hpp"

#include <dlfcn.h>

#include <array>

#include "core/fail.hpp"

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
#ifdef __ANDROID__
    "/system/vendor/lib64/libOpenCL.so",
    "/system/vendor/lib64/egl/libGLES_mali.so",
    "/system/lib64/egl/libGLES_mali.so",
#endif
});

}  // namespace

std::span<const char* const> library_names() { return kLibraryNames; }

std::optional<Api> load_api(const char* library_name) {
  // Never closed: drivers leave threads and exit handlers behind.
  void* const library = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return std::nullopt;
  Api api;
#define TERCET_LOAD(name)                                                 \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name)); \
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
