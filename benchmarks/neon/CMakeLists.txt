# qemu loads the plugin, so it is built for the host.
if(NOT CMAKE_CROSSCOMPILING)
  add_library(tercet_trace_plugin MODULE trace_plugin.cpp)
  tercet_configure_target(tercet_trace_plugin)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  return()
endif()

add_library(tercet_neon_workloads STATIC workloads.cpp)
tercet_configure_target(tercet_neon_workloads)
target_link_libraries(tercet_neon_workloads PUBLIC tercet)

add_executable(tercet_neon_alone alone.cpp)
tercet_configure_target(tercet_neon_alone)
target_link_libraries(tercet_neon_alone PRIVATE tercet_neon_workloads)

find_library(ARM_COMPUTE arm_compute)
find_library(ARM_COMPUTE_CORE arm_compute_core)
find_path(ARM_COMPUTE_HEADERS arm_compute/core/Types.h)
find_library(XNNPACK XNNPACK)
find_path(XNNPACK_HEADERS xnnpack.h)
if(ARM_COMPUTE AND XNNPACK)
  add_executable(tercet_neon_peers peers.cpp compute_library.cpp xnnpack.cpp)
  tercet_configure_target(tercet_neon_peers)
  target_include_directories(tercet_neon_peers SYSTEM PRIVATE ${ARM_COMPUTE_HEADERS} ${XNNPACK_HEADERS})
  # Its headers use what C++20 deprecates.
  target_compile_options(tercet_neon_peers PRIVATE -Wno-deprecated)
  target_link_libraries(tercet_neon_peers PRIVATE
    tercet_neon_workloads ${ARM_COMPUTE} ${ARM_COMPUTE_CORE} ${XNNPACK})
endif()
