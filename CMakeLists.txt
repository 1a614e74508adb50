cmake_minimum_required(VERSION 3.25)
project(tercet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Tensor operators on Arm Mali GPUs and NEON")

option(TERCET_OPENCL "Build the OpenCL back end" ON)
option(TERCET_VULKAN "Build the Vulkan back end" ON)
option(TERCET_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TERCET_WERROR "Treat warnings as errors" OFF)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(cmake/Modules.cmake)

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)

# The library is the objects of its modules.
add_library(tercet STATIC)
add_library(tercet::tercet ALIAS tercet)
target_include_directories(tercet PUBLIC include)
target_compile_features(tercet PUBLIC cxx_std_20)

add_subdirectory(core)
add_subdirectory(scheduler)
add_subdirectory(neon)
if(TERCET_OPENCL OR TERCET_VULKAN)
  add_subdirectory(shaders)
endif()
if(TERCET_OPENCL)
  add_subdirectory(cl)
endif()
if(TERCET_VULKAN)
  add_subdirectory(vulkan)
endif()
add_subdirectory(api)
add_subdirectory(onnx)
add_subdirectory(files)
add_subdirectory(conformance)
add_subdirectory(cli)

if(TERCET_TESTS)
  enable_testing()
  add_subdirectory(benchmarks/sweep)
  add_subdirectory(tests)
endif()
