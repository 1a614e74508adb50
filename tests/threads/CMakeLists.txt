# It links only what the pool is in, so that ThreadSanitizer need not wait for the whole library.
tercet_folder_sources(sources)
add_executable(tercet_threads_tests ${sources} ../support/scratch_folder.cpp)
tercet_configure_target(tercet_threads_tests)
target_compile_options(tercet_threads_tests PRIVATE ${TERCET_TEST_OPTIMISATION})
target_include_directories(tercet_threads_tests PRIVATE ..)
target_link_libraries(tercet_threads_tests PRIVATE tercet_scheduler tercet_core GTest::gmock_main)
target_link_options(tercet_threads_tests PRIVATE LINKER:--gc-sections)
add_test(NAME threads COMMAND tercet_threads_tests --gtest_brief=1)
