tercet_add_test_program(tercet_conformance tercet_scheduler hwy::hwy)

# A failure's command starts with the emulator's words, if there is one.
list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR APPEND " " OUTPUT_VARIABLE emulator)
list(JOIN emulator "" emulator)
target_compile_definitions(tercet_conformance_tests PRIVATE
  TERCET_EMULATOR="${emulator}" TERCET_ROOT="${PROJECT_SOURCE_DIR}")

# The slow parts are CTest tests of their own, so that they run side by side.
function(tercet_add_conformance_part name filter)
  add_test(NAME ${name} COMMAND ${ARGN} ${CMAKE_CROSSCOMPILING_EMULATOR}
           $<TARGET_FILE:tercet_conformance_tests> --gtest_brief=1 --gtest_filter=${filter})
endfunction()
tercet_add_conformance_part(conformance -KernelContract.*:Conformance.*)
tercet_add_conformance_part(conformance_contract KernelContract.*)

# The cases run under Vulkan's validation layer, which spares a second run for its sake.
if(TERCET_VULKAN)
  set(checker ${PROJECT_SOURCE_DIR}/tests/checkers/check.sh validation)
endif()
foreach(shard 0 1)
  tercet_add_conformance_part(conformance_cases_${shard} Conformance.* ${checker})
  set_tests_properties(conformance_cases_${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}" COST 1000)  # The longest start first.
endforeach()
