if(NOT TARGET tercet_shaders)
  return()
endif()

tercet_add_test_program(tercet_conformance tercet_shaders
                        $<TARGET_NAME_IF_EXISTS:tercet_cl> $<TARGET_NAME_IF_EXISTS:tercet_vulkan>)
target_include_directories(tercet_checkers_tests PRIVATE ..)

# tercet_add_checked(NAME CHECKER PROGRAM FILTER) runs some of a program's tests under a checker.
function(tercet_add_checked name checker program filter)
  add_test(NAME ${checker}_${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${checker}
                   $<TARGET_FILE:tercet_${program}_tests> --gtest_brief=1 --gtest_filter=${filter})
endfunction()

# A checker must fail a test whose results are right.
function(tercet_add_planted checker test finding)
  tercet_add_checked(finds_${test} ${checker} checkers Planted.${test})
  set_tests_properties(${checker}_finds_${test} PROPERTIES
                       PASS_REGULAR_EXPRESSION "${finding}.*the checker has findings")
endfunction()

if(TERCET_OPENCL)
  tercet_add_checked(programs oclgrind checkers Checked.*/opencl)
  tercet_add_checked(wide_tiles oclgrind gpu Tuned.WideTiles*/opencl)
  tercet_add_planted(oclgrind race "data race")
  tercet_add_planted(oclgrind stray_write "Invalid write")
  set_tests_properties(oclgrind_programs PROPERTIES COST 1000)
endif()
if(TERCET_VULKAN)
  # tests/conformance runs every program under this checker.
  tercet_add_checked(sessions validation checkers Checked.*/vulkan-*EveryProgram*)
  tercet_add_checked(drivers validation drivers *vulkan*)
  tercet_add_planted(validation hazard "SYNC-HAZARD")
endif()
