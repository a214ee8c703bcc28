# Installs the library, the command and the development files. Plugins install themselves. Each
# path from one installed file to another is relative, so the tree can be moved.

function(ketla_path_between result from to)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from} OUTPUT_VARIABLE path)
  set(${result} ${path} PARENT_SCOPE)
endfunction()

install(TARGETS ketla EXPORT ketla
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ketla DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT development
        FILES_MATCHING PATTERN *.h PATTERN *.hpp PATTERN *.F90 PATTERN mpi EXCLUDE PATTERN mpi.h EXCLUDE)
ketla_install_notice(LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)

if(KETLA_BUILD_TOOLS)
  ketla_path_between(bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ketla_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS ketla_command RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT runtime)
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ketla)
write_basic_package_version_file(ketla-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT ketla NAMESPACE ketla:: FILE ketla-targets.cmake DESTINATION ${package_folder}
        COMPONENT development)
install(FILES cmake/ketla-config.cmake cmake/ketla-fortran.cmake
        ${PROJECT_BINARY_DIR}/ketla-config-version.cmake DESTINATION ${package_folder} COMPONENT development)

ketla_path_between(pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
ketla_path_between(prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
ketla_path_between(prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ketla.pc.in ketla.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ketla.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

# A component of its own, so that the others, and the packages made of them, need no MPI.
if(KETLA_HAVE_MPI)
  set_target_properties(ketla_mpi PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ketla_mpi EXPORT ketla-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
  install(FILES include/ketla/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ketla COMPONENT mpi)
  install(DIRECTORY include/ketla/mpi DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ketla COMPONENT mpi)
  install(EXPORT ketla-mpi NAMESPACE ketla:: FILE ketla-mpi-targets.cmake
          DESTINATION ${package_folder} COMPONENT mpi)
  configure_file(cmake/ketla-mpi.pc.in ketla-mpi.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/ketla-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT mpi)
  if(KETLA_BUILD_TOOLS)
    set_target_properties(ketla_mpi_command PROPERTIES
      INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ketla_mpi_command RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT mpi)
  endif()
endif()
