find_package(GTest CONFIG REQUIRED)

# Makes the current folder one test program, tercet_<folder>_tests, linked to the given modules.
# CTest runs it as one process, so that each shader is compiled once.
function(tercet_add_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(target tercet_${folder}_tests)
  tercet_folder_sources(sources)
  add_executable(${target} ${sources})
  tercet_configure_target(${target})
  target_compile_options(${target} PRIVATE -O1)  # Halves the time to compile a test.
  target_link_libraries(${target} PRIVATE tercet_test_support GTest::gmock_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${target} --gtest_brief=1)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
