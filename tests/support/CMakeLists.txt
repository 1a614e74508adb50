tercet_folder_sources(sources)
add_library(tercet_test_support STATIC ${sources})
tercet_configure_target(tercet_test_support)
tercet_expose_folder(tercet_test_support)
target_link_libraries(tercet_test_support PUBLIC tercet_whole tercet_core GTest::gmock)
target_compile_definitions(tercet_test_support PUBLIC
  TERCET_OPENCL=$<BOOL:${TERCET_OPENCL}> TERCET_VULKAN=$<BOOL:${TERCET_VULKAN}>)
target_include_directories(tercet_test_support SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
