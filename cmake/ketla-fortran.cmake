# Defines ketla::fortran. A .mod file serves only the compiler that wrote it, so the project that
# uses the module compiles it from ketla.F90, with its own compiler and flags.
function(ketla_add_fortran)
  if(TARGET ketla::fortran)
    return()
  endif()
  get_target_property(headers ketla::ketla INTERFACE_INCLUDE_DIRECTORIES)
  list(GET headers 0 headers)
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/ketla_fortran_modules)
  file(MAKE_DIRECTORY ${modules})
  add_library(ketla_fortran STATIC EXCLUDE_FROM_ALL ${headers}/ketla/ketla.F90)
  set_target_properties(ketla_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY ${modules} Fortran_FORMAT FREE Fortran_PREPROCESS ON
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(ketla_fortran INTERFACE ${modules})
  target_link_libraries(ketla_fortran PUBLIC ketla::ketla)
  # As an imported target, it lets a library that links it be exported in its turn.
  add_library(ketla::fortran INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ketla::fortran INTERFACE ketla_fortran)
endfunction()
