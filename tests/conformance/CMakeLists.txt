tercet_add_tests(tercet_conformance tercet_scheduler hwy::hwy)

# NEON outputs carry a digest of the sources that made them, so that stale ones are refused.
set(patterns include api core scheduler neon conformance)
list(TRANSFORM patterns REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*")
file(GLOB_RECURSE digested CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT source_digest.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${digested}" -DOUTPUT=source_digest.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake
  DEPENDS source_digest.cmake ${digested}
  VERBATIM)
target_sources(tercet_conformance_tests PRIVATE source_digest.cpp)

# A failure's command starts with the emulator's words, if there is one.
list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR APPEND " " OUTPUT_VARIABLE emulator)
list(JOIN emulator "" emulator)
string(REPLACE cortex-a53 cortex-a76 second_emulator "${emulator}")
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS
  "TERCET_EMULATOR=\"${emulator}\";TERCET_SECOND_EMULATOR=\"${second_emulator}\";TERCET_ROOT=\"${PROJECT_SOURCE_DIR}\"")
if(CMAKE_CROSSCOMPILING)
  target_compile_definitions(tercet_conformance_tests PRIVATE TERCET_EMULATED)
endif()

# The slow parts are CTest tests of their own, so that they run side by side.
set_tests_properties(conformance PROPERTIES
  ENVIRONMENT "GTEST_FILTER=-KernelContract.*:*/opencl*:*/vulkan*")
function(tercet_add_conformance_part name filter)
  add_test(NAME conformance_${name}
           COMMAND tercet_conformance_tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(conformance_${name} PROPERTIES COST 1000)  # The longest start first.
endfunction()
if(TERCET_OPENCL)
  tercet_add_conformance_part(opencl */opencl*)
endif()
if(TERCET_VULKAN)
  tercet_add_conformance_part(vulkan */vulkan*)
endif()
tercet_add_conformance_part(contract KernelContract.*)

# A Cortex-A76 takes other kernels, and must agree with what the Cortex-A53 saved.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  separate_arguments(second_emulator UNIX_COMMAND "${second_emulator}")
  add_test(NAME conformance_a76
           COMMAND ${second_emulator} $<TARGET_FILE:tercet_conformance_tests>
                   --gtest_brief=1 --gtest_filter=Conformance.* --second-neon)
  set_tests_properties(conformance_a76 PROPERTIES DEPENDS conformance)
endif()
