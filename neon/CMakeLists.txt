tercet_add_module(tercet_neon)
target_link_libraries(tercet_neon PUBLIC tercet_core PRIVATE hwy::hwy)
target_compile_definitions(tercet_neon PRIVATE TERCET_HIGHWAY_VERSION="${hwy_VERSION}")

# A file of vector code includes itself once for each target, so it is compiled alone.
tercet_folder_sources(sources)
foreach(source ${sources})
  file(STRINGS ${source} vector_includes REGEX "^#include .*(hwy/|-inl.hpp|arm_neon)")
  if(vector_includes)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # AVX2 and AVX-512 only, chosen at run time. Code outside the kernels stays baseline x86-64.
  target_compile_definitions(tercet_neon PRIVATE
    "HWY_BASELINE_TARGETS=HWY_AVX2" "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_AVX3))")
else()
  # Plain Armv8.0 NEON, so that one binary runs on a Cortex-A53. SVE is off.
  target_compile_definitions(tercet_neon PRIVATE HWY_COMPILE_ONLY_STATIC)
  # Called only where the processor has the instructions.
  set_source_files_properties(product/kernels/neon_float16.cpp map/half_functions.cpp PROPERTIES
    COMPILE_OPTIONS -march=armv8.2-a+fp16)
  set_source_files_properties(product/kernels/neon_dot_product.cpp PROPERTIES
    COMPILE_OPTIONS -march=armv8.2-a+dotprod)
  set_source_files_properties(product/kernels/neon_i8mm.cpp PROPERTIES
    COMPILE_OPTIONS -march=armv8.2-a+dotprod+i8mm)
endif()
