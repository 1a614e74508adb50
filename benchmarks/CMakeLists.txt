add_subdirectory(mali)
add_subdirectory(neon)
add_subdirectory(sweep)

add_library(tercet_machine_limits MODULE machine_limits.cpp)
tercet_configure_target(tercet_machine_limits)
target_link_libraries(tercet_machine_limits PRIVATE hwy::hwy Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")  # NEON, as the kernels use.
  target_compile_definitions(tercet_machine_limits PRIVATE HWY_COMPILE_ONLY_STATIC)
endif()
target_include_directories(tercet_machine_limits PRIVATE .)
set_target_properties(tercet_machine_limits PROPERTIES UNITY_BUILD OFF)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(tercet_scheduler_costs scheduler.cpp)
tercet_configure_target(tercet_scheduler_costs)
target_link_libraries(tercet_scheduler_costs PRIVATE tercet_conformance)

if(TERCET_OPENCL AND TERCET_VULKAN)
  add_executable(tercet_gpu_bandwidth gpu_bandwidth.cpp)
  tercet_configure_target(tercet_gpu_bandwidth)
  target_link_libraries(tercet_gpu_bandwidth PRIVATE tercet_whole tercet_shaders tercet_cl tercet_vulkan)
endif()
