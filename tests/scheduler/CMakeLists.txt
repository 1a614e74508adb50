tercet_add_tests(tercet_scheduler $<TARGET_NAME_IF_EXISTS:tercet_shaders>
  $<TARGET_NAME_IF_EXISTS:tercet_cl> $<TARGET_NAME_IF_EXISTS:tercet_vulkan>)
