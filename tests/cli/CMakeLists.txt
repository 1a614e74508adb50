tercet_add_tests()
add_dependencies(tercet_cli_tests tercet_cli)
target_compile_definitions(tercet_cli_tests PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet_cli>")

add_test(NAME quickstart COMMAND tercet_quickstart)

# `tercet conform` itself. These repeat the cases of tests/conformance, so only the sanitizers and
# scripts/test.sh --full run them.
add_test(NAME conform_cpu COMMAND tercet_cli conform --device cpu)
# A glob cannot say "but limit_*" at once.
add_test(NAME conform_cpu_but_limits
         COMMAND tercet_cli conform --device cpu --filter */*/[!l]* --filter */*/l[!i]*)
if(TERCET_OPENCL)
  add_test(NAME conform_opencl COMMAND tercet_cli conform --device opencl --limits mali-t860 --strict)
endif()
if(TERCET_VULKAN)
  add_test(NAME conform_vulkan_limits
           COMMAND tercet_cli conform --device vulkan --limits mali-g610 --full --filter */limit_*)
endif()
