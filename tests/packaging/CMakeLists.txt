# Ketla as someone else's dependency: installed, packed, or as a subproject.

find_program(KETLA_PKG_CONFIG pkg-config)
ketla_optional(has_pkg_config KETLA_BUILD_TESTS "tests of packaging" pkg-config pkg-config KETLA_PKG_CONFIG)
if(NOT has_pkg_config)
  return()
endif()

if(KETLA_HAVE_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
else()
  set(nvcc "")
endif()
cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)

function(add_packaging_test name script)
  ketla_add_test(packaging.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN}
    LABELS packaging
    ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} CONFIG=$<CONFIG> VERSION=${PROJECT_VERSION}
                BINDIR=${CMAKE_INSTALL_BINDIR} LIBDIR=${CMAKE_INSTALL_LIBDIR} NVCC=${nvcc}
                CC=${CMAKE_C_COMPILER} CXX=${KETLA_CXX} CMAKE_GENERATOR=${CMAKE_GENERATOR}
                DLPACK=${KETLA_DLPACK_INCLUDE})
  set_tests_properties(packaging.${name} PROPERTIES
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cmake_folder})
endfunction()

add_packaging_test(components components.sh)
add_packaging_test(moved_with_cuda moved.sh with_cuda)
add_packaging_test(moved_without_cuda moved.sh without_cuda)
add_packaging_test(cpp bindings.sh cpp)
if(TARGET ketla::fortran)
  add_packaging_test(fortran bindings.sh fortran ${CMAKE_Fortran_COMPILER})
else()
  ketla_skip_without_fortran(packaging.fortran)
endif()
add_packaging_test(tarball tarball.sh)
add_packaging_test(deb deb.sh)
add_packaging_test(lapack lapack.sh)
add_packaging_test(manual manual.sh)
add_packaging_test(subproject subproject.sh)
add_packaging_test(cuda_parent cuda_parent.sh)
add_packaging_test(missing_library missing_library.sh)
if(KETLA_HAVE_MPI)
  add_packaging_test(mismatched_library mismatched_library.sh ${KETLA_OPEN_MPI})
  add_packaging_test(shared_blas shared_blas.sh ${MPIEXEC_EXECUTABLE})
  add_packaging_test(mpi mpi.sh ${MPIEXEC_EXECUTABLE} ${MPI_C_COMPILER})
  set_property(TEST packaging.shared_blas packaging.mpi APPEND PROPERTY
               ENVIRONMENT ${KETLA_MPI_TEST_ENVIRONMENT})
else()
  add_packaging_test(mismatched_library mismatched_library.sh)
  add_packaging_test(shared_blas shared_blas.sh)
endif()
