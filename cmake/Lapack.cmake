# Makes ketla_lapack: a BLAS and a LAPACK with their C interfaces, OpenMP, and backends/cpu/vendor.
#
# A host program may load a BLAS of its own under the same names, with integers of another width. So
# the search prefers a library that cannot be confused with it: an archive, whose symbols stay
# hidden, or one whose names have a prefix or a suffix. With any other, the plugin checks as it loads.
#
# The file of blas/ that suits the library sets these:
#   blas_libraries               what to link
#   blas_includes, blas_headers  the folders and the names of CBLAS's and LAPACKE's headers
#   blas_prefix, blas_suffix     what the library adds to the names of its C routines
#   blas_bits                    the width of its integers
#   blas_macros                  the macros that its headers and its file of backends/cpu/vendor need

find_package(OpenMP COMPONENTS C)
ketla_require(OpenMP libomp-dev OpenMP_C_FOUND)
add_library(ketla_lapack INTERFACE)

block(PROPAGATE KETLA_BLAS_KIND KETLA_BLAS_FILE)
  foreach(part IN ITEMS libraries includes headers prefix suffix bits macros)
    set(blas_${part} "")
  endforeach()
  include(${CMAKE_CURRENT_LIST_DIR}/blas/Search.cmake)
  cmake_path(GET KETLA_BLAS_FILE PARENT_PATH blas_folder)
  string(REGEX MATCH "\\.a$" blas_is_embedded "${KETLA_BLAS_FILE}")

  if(KETLA_BLAS_KIND STREQUAL mkl)
    include(${CMAKE_CURRENT_LIST_DIR}/blas/Mkl.cmake)
  elseif(KETLA_BLAS_KIND STREQUAL openblas)
    include(${CMAKE_CURRENT_LIST_DIR}/blas/OpenBlas.cmake)
  else()
    include(${CMAKE_CURRENT_LIST_DIR}/blas/Other.cmake)
  endif()
  if(NOT blas_bits IN_LIST allowed_bits)
    message(FATAL_ERROR "Ketla was asked for ${allowed_bits}-bit integers, but ${KETLA_BLAS_FILE} has "
                        "${blas_bits}-bit integers. Set KETLA_BLAS_LIBRARY to another file.")
  endif()
  include(${CMAKE_CURRENT_LIST_DIR}/blas/Header.cmake)
  message(STATUS "Ketla: LAPACK with ${blas_bits}-bit indices, from ${KETLA_BLAS_FILE}")

  set(vendor ${PROJECT_SOURCE_DIR}/backends/cpu/vendor)
  add_library(ketla_vendor STATIC ${vendor}/${KETLA_BLAS_KIND}.c ${vendor}/library.c ${vendor}/turns.c)
  target_include_directories(ketla_vendor SYSTEM PUBLIC ${blas_includes})
  target_link_libraries(ketla_vendor PRIVATE ketla_settings ketla_system OpenMP::OpenMP_C)
  target_link_libraries(ketla_lapack INTERFACE ketla_vendor ${blas_libraries} OpenMP::OpenMP_C)
endblock()
