# The installed tree, which may be moved, and the Debian package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tercet EXPORT tercet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tercet TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET tercet_cli)
  install(TARGETS tercet_cli)
endif()

# A shared library has its dependencies within it.
if(BUILD_SHARED_LIBS)
  unset(tercet_packages)
  unset(tercet_pc_requires)
  unset(tercet_pc_libs)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tercet)
install(EXPORT tercet NAMESPACE tercet:: FILE tercet-targets.cmake DESTINATION ${package_folder})
configure_file(cmake/tercet-config.cmake.in tercet-config.cmake @ONLY)
write_basic_package_version_file(tercet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tercet-config.cmake
              ${PROJECT_BINARY_DIR}/tercet-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN tercet_pc_requires " " tercet_pc_requires)
list(JOIN tercet_pc_libs " " tercet_pc_libs)
configure_file(cmake/tercet.pc.in tercet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tercet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Tercet project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, libvulkan1")
  set(CPACK_PACKAGE_DESCRIPTION "The library, its headers, and the tercet program.")
  include(CPack)
endif()
