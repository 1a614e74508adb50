tercet_add_module(tercet_api)
target_link_libraries(tercet_api PRIVATE tercet_core tercet_scheduler tercet_neon)
target_compile_definitions(tercet_api PRIVATE
  TERCET_OPENCL=$<BOOL:${TERCET_OPENCL}> TERCET_VULKAN=$<BOOL:${TERCET_VULKAN}>)
foreach(gpu_module tercet_shaders tercet_cl tercet_vulkan)
  target_link_libraries(tercet_api PRIVATE $<TARGET_NAME_IF_EXISTS:${gpu_module}>)
endforeach()
