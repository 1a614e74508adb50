find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

# The package is put together here, so that it can be imported without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/package/tercet)
file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tercet CONFIGURE_DEPENDS tercet/*.py tercet/py.typed)
foreach(file ${files})
  configure_file(tercet/${file} ${package}/${file} COPYONLY)
endforeach()

tercet_folder_sources(sources)
nanobind_add_module(tercet_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
tercet_configure_target(tercet_python)
tercet_expose_folder(tercet_python)
set_target_properties(tercet_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(tercet_python PRIVATE tercet_whole Python::NumPy)
# Another extension may have its own glslang, or another release of Tercet.
target_link_options(tercet_python PRIVATE LINKER:--exclude-libs,ALL)

# The stub is written by importing the module, so a cross build is given a native build's.
set(TERCET_PYTHON_STUB "" CACHE FILEPATH "The module's stub, for a build that cannot import it")
if(TERCET_PYTHON_STUB)
  configure_file(${TERCET_PYTHON_STUB} ${package}/_core.pyi COPYONLY)
else()
  nanobind_add_stub(tercet_python_stub MODULE tercet._core OUTPUT ${package}/_core.pyi
                    PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
                    PYTHON_PATH ${package}/.. DEPENDS tercet_python)
endif()

if(SKBUILD)
  install(DIRECTORY tercet DESTINATION . COMPONENT python PATTERN __pycache__ EXCLUDE)
  install(FILES ${package}/_core.pyi DESTINATION tercet COMPONENT python)
  install(TARGETS tercet_python DESTINATION tercet COMPONENT python)
  if(TARGET tercet_cli)
    install(TARGETS tercet_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
endif()
