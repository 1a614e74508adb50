tercet_add_module(tercet_vulkan)
target_link_libraries(tercet_vulkan PUBLIC tercet_core PRIVATE ${CMAKE_DL_LIBS})
