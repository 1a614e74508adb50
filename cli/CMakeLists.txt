find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

tercet_folder_sources(sources)
add_executable(tercet_cli ${sources})
set_target_properties(tercet_cli PROPERTIES OUTPUT_NAME tercet)
tercet_configure_target(tercet_cli)
tercet_expose_folder(tercet_cli)
target_link_libraries(tercet_cli PRIVATE
  tercet_conformance CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(tercet_cli PRIVATE $<TARGET_PROPERTY:tercet_api,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(tercet_cli PRIVATE LINKER:--gc-sections $<$<BOOL:${TERCET_STATIC_PROGRAM}>:-static>)
# Parsing arguments needs no optimiser, which would triple this file's time to compile.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
