# Each source folder is one target, tercet_<folder>, that sees only the folders it depends on.

# The compiler settings of all the project's own code.
function(tercet_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD ${TERCET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  # Contraction would make results differ between targets, and between fused and unfused chains.
  # A parent project's -ffast-math would lose NaN.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off -Wno-psabi
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(TERCET_TESTS)
    # Spares GCC a tenth of its time, which goes on collecting garbage in the large units.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${TERCET_WERROR}>:-Werror>)
  else()
    target_compile_options(${target} PRIVATE -w)
  endif()
endfunction()

# Sets `result` to the C++ sources in and below the current folder.
function(tercet_folder_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Lets `target` and its dependents include "<folder>/x.hpp" from the current folder. The include
# path holds a link to this folder alone, so an include of any other folder fails to build.
function(tercet_expose_folder target)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/exposed)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# Makes the current folder a part of the library.
function(tercet_add_module target)
  tercet_folder_sources(sources)
  add_library(${target} OBJECT ${sources})
  tercet_configure_target(${target})
  tercet_expose_folder(${target})
  # The public headers make their own declarations visible.
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  foreach(library ${tercet_libraries})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()
