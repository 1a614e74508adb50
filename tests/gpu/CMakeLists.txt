if(NOT TARGET tercet_shaders)
  return()
endif()

tercet_add_tests(tercet_shaders
                 $<TARGET_NAME_IF_EXISTS:tercet_cl> $<TARGET_NAME_IF_EXISTS:tercet_vulkan>)

# Neither software driver flushes subnormals by itself, but PoCL can be told to. It still reports
# that it keeps them, so the shaders are told too.
if(TERCET_OPENCL)
  add_test(NAME gpu_flushing
           COMMAND tercet_gpu_tests --gtest_brief=1 --gtest_filter=*KeepSubnormals*/opencl)
  set_tests_properties(gpu_flushing PROPERTIES
                       ENVIRONMENT "POCL_EXTRA_BUILD_FLAGS=-cl-denorms-are-zero -DLAX_FLOATS")
endif()
