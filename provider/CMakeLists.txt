# ONNX Runtime loads this library, and hands it the functions that it calls. So it links none.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h PATH_SUFFIXES onnxruntime REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/package/onnxruntime_ep_tercet)
foreach(file __init__.py py.typed)
  configure_file(onnxruntime_ep_tercet/${file} ${package}/${file} COPYONLY)
endforeach()

tercet_folder_sources(sources)
add_library(tercet_provider MODULE ${sources})
tercet_configure_target(tercet_provider)
tercet_expose_folder(tercet_provider)
set_target_properties(tercet_provider PROPERTIES
  OUTPUT_NAME onnxruntime_providers_tercet LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(tercet_provider SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_include_directories(tercet_provider PRIVATE
  $<TARGET_PROPERTY:tercet_onnx,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:tercet_scheduler,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(tercet_provider PRIVATE ORT_API_MANUAL_INIT)
target_link_libraries(tercet_provider PRIVATE tercet_whole ${tercet_fmt})
# Exit handlers and threads stay behind, so it is never unloaded.
target_link_options(tercet_provider PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,defs)

if(SKBUILD)
  install(DIRECTORY onnxruntime_ep_tercet DESTINATION . COMPONENT provider PATTERN __pycache__ EXCLUDE)
  install(TARGETS tercet_provider DESTINATION onnxruntime_ep_tercet COMPONENT provider)
endif()
