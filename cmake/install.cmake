# cmake --install: the program, the library, its headers and the package for find_package(ftpl).
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/ftpl)
set_target_properties(ftpl_library PROPERTIES EXPORT_NAME ftpl)
install(TARGETS ftpl)
if(TARGET ftpl_mpi)
  install(TARGETS ftpl_mpi DESTINATION ${CMAKE_INSTALL_BINDIR})  # the program looks beside itself
endif()
install(TARGETS ftpl_library EXPORT ftpl_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ftpl_targets NAMESPACE ftpl:: FILE ftplTargets.cmake DESTINATION ${package_directory})

list(JOIN required_packages "\n" find_dependencies)
configure_file(cmake/ftplConfig.cmake.in ftplConfig.cmake @ONLY)
write_basic_package_version_file(ftplConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ftplConfig.cmake ${PROJECT_BINARY_DIR}/ftplConfigVersion.cmake
              cmake/compiler_runtime.cmake
        DESTINATION ${package_directory})

install(DIRECTORY include/ftpl DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
