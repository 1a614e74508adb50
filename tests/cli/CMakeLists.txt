tercet_add_tests()
add_dependencies(tercet_cli_tests tercet_cli)
target_compile_definitions(tercet_cli_tests PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet_cli>")

add_test(NAME quickstart COMMAND tercet_quickstart)

# The quick level, with the sizes at limits that the other tests leave out.
add_test(NAME quick_cpu COMMAND tercet_cli conform --device cpu)
if(TERCET_OPENCL)
  add_test(NAME quick_opencl COMMAND tercet_cli conform --device opencl --limits mali-t860 --strict)
endif()
if(TERCET_VULKAN)
  add_test(NAME limits_vulkan
           COMMAND tercet_cli conform --device vulkan --limits mali-g610 --full --filter */limit_*)
endif()
