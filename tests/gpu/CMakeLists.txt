if(TARGET tercet_shaders)
  tercet_add_tests(tercet_shaders tercet_neon
    $<TARGET_NAME_IF_EXISTS:tercet_cl> $<TARGET_NAME_IF_EXISTS:tercet_vulkan>)
endif()
