# Only the headers: the library is opened at run time.
find_path(TERCET_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

tercet_add_module(tercet_vulkan)
target_include_directories(tercet_vulkan SYSTEM PUBLIC ${TERCET_VULKAN_INCLUDE_DIR})
target_link_libraries(tercet_vulkan PUBLIC tercet_core tercet_shaders PRIVATE ${tercet_glslang})
