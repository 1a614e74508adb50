tercet_folder_sources(sources)
add_library(tercet_test_support STATIC ${sources})
tercet_configure_target(tercet_test_support)
tercet_expose_folder(tercet_test_support)
target_link_libraries(tercet_test_support PUBLIC tercet_whole tercet_core GTest::gmock)
target_include_directories(tercet_test_support PRIVATE
  $<TARGET_PROPERTY:tercet_scheduler,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(tercet_test_support PRIVATE ${TERCET_TEST_OPTIMISATION})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(neon_build ${PROJECT_BINARY_DIR})
else()
  set(neon_build ${PROJECT_SOURCE_DIR}/build/aarch64)
endif()
target_compile_definitions(tercet_test_support PRIVATE
  TERCET_NEON_SERVER="${neon_build}/bin/tercet_neon_server")
target_compile_definitions(tercet_test_support PUBLIC
  TERCET_OPENCL=$<BOOL:${TERCET_OPENCL}> TERCET_VULKAN=$<BOOL:${TERCET_VULKAN}>)
target_include_directories(tercet_test_support SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
