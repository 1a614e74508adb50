tercet_add_module(tercet_shaders)
find_package(nlohmann_json CONFIG REQUIRED)
target_link_libraries(tercet_shaders PUBLIC tercet_core PRIVATE nlohmann_json::nlohmann_json)

file(GLOB_RECURSE shader_files CONFIGURE_DEPENDS *.shader)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/dialect/embed.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/shader_files.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded} -P ${embed}
  DEPENDS ${embed} ${shader_files}
  COMMENT "Embedding the shaders")
target_sources(tercet_shaders PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # For quick edits.
