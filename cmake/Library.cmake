# The library is the objects of its modules. `tercet` is what users link, shared or static.
# `tercet_whole` always has the internals too, for the program and the tests.
add_library(tercet)
add_library(tercet::tercet ALIAS tercet)
set(tercet_libraries tercet)

if(BUILD_SHARED_LIBS)
  add_library(tercet_whole STATIC EXCLUDE_FROM_ALL)
  list(APPEND tercet_libraries tercet_whole)
  # Programs keep compiling against every release, but must be compiled again for a minor one.
  set_target_properties(tercet PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # Exit handlers and threads stay behind, so it is never unloaded.
  target_link_options(tercet PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
    LINKER:--gc-sections LINKER:-z,nodelete)
else()
  add_library(tercet_whole ALIAS tercet)
endif()

foreach(library ${tercet_libraries})
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX SYSTEM ON)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${tercet_links})
  if(PROJECT_IS_TOP_LEVEL)
    set_target_properties(${library} PROPERTIES SYSTEM OFF)
  endif()
endforeach()
