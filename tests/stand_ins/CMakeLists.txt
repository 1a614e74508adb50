# Libraries that pass for a Mali's drivers, for tests/python/test_drivers.py. Each hands its work to
# the system's loader.
function(tercet_add_stand_in name api)
  add_library(tercet_stand_in_${name} MODULE ${name}.cpp)
  tercet_configure_target(tercet_stand_in_${name})
  set_target_properties(tercet_stand_in_${name} PROPERTIES UNITY_BUILD OFF)  # For .clang-tidy.
  target_include_directories(tercet_stand_in_${name} SYSTEM PRIVATE ${TERCET_${api}_INCLUDE_DIR})
  target_link_libraries(tercet_stand_in_${name} PRIVATE ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

if(CMAKE_CROSSCOMPILING)
  return()
endif()
if(TERCET_OPENCL)
  # What the stand-in does not define, dlsym() finds in the library that it depends on.
  find_library(TERCET_OPENCL_LOADER libOpenCL.so.1 REQUIRED)
  tercet_add_stand_in(opencl OPENCL -Wl,--no-as-needed ${TERCET_OPENCL_LOADER})
  tercet_add_stand_in(pixel OPENCL)
endif()
if(TERCET_VULKAN)
  tercet_add_stand_in(vulkan VULKAN)
endif()
