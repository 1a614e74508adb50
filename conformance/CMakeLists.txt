# Not a part of libtercet: the command line and the tests link it.
find_package(nlohmann_json CONFIG REQUIRED)
tercet_folder_sources(sources)
add_library(tercet_conformance STATIC ${sources})
tercet_configure_target(tercet_conformance)
tercet_expose_folder(tercet_conformance)
# Linking the modules themselves would put a second copy of their objects in this archive.
target_include_directories(tercet_conformance PUBLIC
  $<TARGET_PROPERTY:tercet_files,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tercet_conformance PUBLIC tercet_whole ${tercet_fmt}
                      PRIVATE nlohmann_json::nlohmann_json)
