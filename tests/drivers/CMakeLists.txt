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

# Lavapipe gives right results without barriers, so only the validation layer finds a missing one.
# The layer reports in text alone, and the loader's log shows that it is installed.
if(TERCET_VULKAN)
  add_test(NAME drivers_validated
           COMMAND tercet_drivers_tests --gtest_brief=1 --gtest_filter=*vulkan*)
  set(environment
    VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
    VK_LOADER_DEBUG=layer)
  set_tests_properties(drivers_validated PROPERTIES
    ENVIRONMENT "${environment}"
    PASS_REGULAR_EXPRESSION "Insert instance layer \"?VK_LAYER_KHRONOS_validation"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning);FAILED")
endif()
