find_package(GTest CONFIG REQUIRED)

set(TERCET_TEST_OPTIMISATION -Og CACHE STRING "For the tests' own code: the level that GCC compiles fastest")
set(TERCET_UNBUILT_TESTS "" CACHE STRING "A pattern of the folders that are built only when named")

# Makes the current folder one test program, tercet_<folder>_tests, linked to the given modules.
function(tercet_add_test_program)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(target tercet_${folder}_tests)
  tercet_folder_sources(sources)
  add_executable(${target} ${sources})
  tercet_configure_target(${target})
  target_compile_options(${target} PRIVATE ${TERCET_TEST_OPTIMISATION})
  target_link_libraries(${target} PRIVATE tercet_test_support GTest::gmock_main ${ARGN})
endfunction()

# That, and CTest runs it as one process, so that each shader is compiled once.
function(tercet_add_tests)
  tercet_add_test_program(${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  add_test(NAME ${folder} COMMAND tercet_${folder}_tests --gtest_brief=1)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder ${folders})
  if(TERCET_UNBUILT_TESTS AND folder MATCHES "^(${TERCET_UNBUILT_TESTS})$")
    add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  else()
    add_subdirectory(${folder})
  endif()
endforeach()

# Under qemu these only make cases and read files, which takes less time than optimising them.
if(CMAKE_CROSSCOMPILING)
  foreach(target tercet_composites tercet_conformance tercet_files tercet_onnx)
    target_compile_options(${target} PRIVATE ${TERCET_TEST_OPTIMISATION})
  endforeach()
endif()

# These only pass calls on to the library.
foreach(target tercet_cli tercet_python)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE ${TERCET_TEST_OPTIMISATION})
  endif()
endforeach()
