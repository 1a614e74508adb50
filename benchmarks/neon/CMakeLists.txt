# qemu loads the plugin, so it is built for the host.
if(NOT CMAKE_CROSSCOMPILING)
  add_library(tercet_block_plugin MODULE block_plugin.cpp)
  tercet_configure_target(tercet_block_plugin)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  return()
endif()

add_library(tercet_neon_workloads STATIC workloads.cpp)
tercet_configure_target(tercet_neon_workloads)
target_link_libraries(tercet_neon_workloads PUBLIC tercet)

add_executable(tercet_neon_alone alone.cpp)
tercet_configure_target(tercet_neon_alone)
target_link_libraries(tercet_neon_alone PRIVATE tercet_neon_workloads)

add_executable(tercet_neon_model model.cpp)
tercet_configure_target(tercet_neon_model)
target_link_libraries(tercet_neon_model PRIVATE tercet)

# Where scripts/setup.sh unpacks them.
set(peers ${PROJECT_SOURCE_DIR}/build/arm64-peers/usr)
set(peer_libraries ${peers}/lib/aarch64-linux-gnu)
if(EXISTS ${peers})
  add_executable(tercet_neon_peers peers.cpp compute_library.cpp)
  tercet_configure_target(tercet_neon_peers)
  target_include_directories(tercet_neon_peers SYSTEM PRIVATE
    ${peers}/include ${peers}/include/aarch64-linux-gnu)
  # Their headers use what C++20 deprecates.
  target_compile_options(tercet_neon_peers PRIVATE -Wno-deprecated)
  target_link_directories(tercet_neon_peers PRIVATE ${peer_libraries})
  target_link_options(tercet_neon_peers PRIVATE LINKER:-rpath-link,${peer_libraries})
  target_link_libraries(tercet_neon_peers PRIVATE
    tercet_neon_workloads arm_compute arm_compute_core)
endif()
