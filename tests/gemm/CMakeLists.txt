tercet_add_tests(tercet_conformance tercet_scheduler hwy::hwy)

# The emulated Cortex-A53 lacks sdot, so the integer products also run on a processor that has it.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR REPLACE cortex-a53 cortex-a76 OUTPUT_VARIABLE emulator)
  add_test(NAME gemm_sdot
           COMMAND ${emulator} $<TARGET_FILE:tercet_gemm_tests> --gtest_brief=1 --gtest_filter=IntegerProducts*)
  set_tests_properties(gemm_sdot PROPERTIES ENVIRONMENT TERCET_TEST_INSTRUCTION=sdot)
endif()
