tercet_add_tests(tercet_conformance tercet_scheduler hwy::hwy)

# The emulated Cortex-A53 has only Armv8.0, so the later instructions run on processors of their own.
function(tercet_add_emulated_run instruction processor filter)
  list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR REPLACE cortex-a53 ${processor} OUTPUT_VARIABLE emulator)
  add_test(NAME gemm_${instruction}
           COMMAND ${emulator} $<TARGET_FILE:tercet_gemm_tests> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(gemm_${instruction} PROPERTIES ENVIRONMENT TERCET_TEST_INSTRUCTION=${instruction})
endfunction()
if(CMAKE_CROSSCOMPILING_EMULATOR)
  tercet_add_emulated_run(sdot cortex-a76 *IntegerProducts*:Layers.*:Winograd.*:Half*)
  tercet_add_emulated_run(smmla max,sve=off,sme=off,pauth=off *IntegerProducts*:Layers.Conformance*)
endif()
