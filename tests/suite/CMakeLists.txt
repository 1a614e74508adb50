# A program of its own, since the suite forks, and so its caller must open no GPU.
if(NOT TERCET_VULKAN)
  return()
endif()

tercet_add_tests(tercet_conformance tercet_shaders tercet_vulkan)
