# libketla_lapack, which takes over a program's large calls of LAPACK. It links no LAPACK itself.
add_library(ketla_lapack_face SHARED
  call.c contexts.c copies.c crew.c dispatch.c drivers.c entries.c graded.c hosts.c objects.c pages.c
  tally.c thresholds.c workspace.c)
add_library(ketla::lapack ALIAS ketla_lapack_face)
target_link_libraries(ketla_lapack_face PRIVATE ketla ketla_settings ${CMAKE_DL_LIBS})
ketla_export_only(ketla_lapack_face ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A program may keep pointers to its routines. And the linker would drop the program's own LAPACK if
# that were called only through this library.
target_link_options(ketla_lapack_face PRIVATE LINKER:-z,nodelete INTERFACE LINKER:--no-as-needed)
set_target_properties(ketla_lapack_face PROPERTIES
  OUTPUT_NAME ketla_lapack EXPORT_NAME lapack SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
# ./run and the wheel build only the command.
if(TARGET ketla_command)
  add_dependencies(ketla_command ketla_lapack_face)
endif()
# A parent project builds it only by linking it, so it could not be sure of installing it.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(ketla_lapack_face PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
# The Julia file finds the library in its own folder.
configure_file(ketla_lapack.jl ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ketla_lapack.jl COPYONLY)

if(KETLA_INSTALL AND PROJECT_IS_TOP_LEVEL)
  install(TARGETS ketla_lapack_face EXPORT ketla
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime NAMELINK_COMPONENT development)
  install(FILES ketla_lapack.jl DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
  configure_file(ketla-lapack.pc.in ketla-lapack.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ketla-lapack.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endif()
