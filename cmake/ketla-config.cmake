# For find_package(ketla). ketla::ketla needs no other package: its backends load at run time.
include("${CMAKE_CURRENT_LIST_DIR}/ketla-targets.cmake")

# The component mpi gives ketla::mpi, and fortran gives ketla::fortran.
foreach(ketla_component IN LISTS ketla_FIND_COMPONENTS)
  set(ketla_${ketla_component}_FOUND FALSE)
  if(ketla_component STREQUAL "mpi" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/ketla-mpi-targets.cmake")
    find_package(MPI QUIET COMPONENTS C)
    if(MPI_C_FOUND)
      include("${CMAKE_CURRENT_LIST_DIR}/ketla-mpi-targets.cmake")
      set(ketla_mpi_FOUND TRUE)
    endif()
  elseif(ketla_component STREQUAL "fortran" AND CMAKE_Fortran_COMPILER_LOADED)
    include("${CMAKE_CURRENT_LIST_DIR}/ketla-fortran.cmake")
    ketla_add_fortran()
    set(ketla_fortran_FOUND TRUE)
  endif()
  if(ketla_FIND_REQUIRED_${ketla_component} AND NOT ketla_${ketla_component}_FOUND)
    set(ketla_FOUND FALSE)
    set(ketla_NOT_FOUND_MESSAGE "There is no component ${ketla_component}. The component fortran \
needs Fortran among the project's languages. The only other one, mpi, \
needs a Ketla that was installed with it, MPI's development files, and C among the project's languages.")
  endif()
endforeach()
