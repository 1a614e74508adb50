// A Pixel's OpenCL library, which exports two functions and hands out the rest.
#include <dlfcn.h>

#include "quirk.hpp"

namespace {
void* driver = nullptr;
}

extern "C" void enableOpenCL() { driver = dlopen("libtercet_stand_in_opencl.so", RTLD_LAZY); }

extern "C" void* loadOpenCLPointer(const char* name) {
  insist(driver != nullptr, "OpenCL was not enabled");
  return dlsym(driver, name);
}
