# Only the headers: the library is opened at run time.
find_path(TERCET_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

tercet_add_module(tercet_cl)
target_include_directories(tercet_cl SYSTEM PUBLIC ${TERCET_OPENCL_INCLUDE_DIR})
target_compile_definitions(tercet_cl PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(tercet_cl PUBLIC tercet_core tercet_shaders PRIVATE ${CMAKE_DL_LIBS})
