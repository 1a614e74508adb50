if(NOT TERCET_OPENCL AND NOT TERCET_VULKAN)
  return()
endif()

tercet_add_tests(tercet_conformance tercet_shaders
                 $<TARGET_NAME_IF_EXISTS:tercet_cl> $<TARGET_NAME_IF_EXISTS:tercet_vulkan>)

# weakest_gpu.cpp compiles the shaders' functions as C++. Shaders have no include guards, so each
# is reached through a header that adds one.
set(guarded ${CMAKE_CURRENT_BINARY_DIR}/guarded)
set(root ${PROJECT_SOURCE_DIR}/shaders)
file(GLOB_RECURSE shaders RELATIVE ${root} CONFIGURE_DEPENDS ${root}/*.shader)
foreach(shader ${shaders})
  file(CONFIGURE OUTPUT ${guarded}/${shader} CONTENT "#pragma once\n#include \"${root}/${shader}\"\n")
endforeach()
target_include_directories(tercet_drivers_tests PRIVATE ${guarded})
