tercet_add_tests($<TARGET_NAME_IF_EXISTS:tercet_shaders>)
