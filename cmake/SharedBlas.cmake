# Makes ketla_shared_blas, for the modules that call SuiteSparse and ScaLAPACK.
#
# Those ask for libblas.so.3, which may be the reference BLAS, at a fifth of the speed. The loader
# searches a module's own libraries before theirs, so linking OpenBLAS there puts it under them. It
# also makes OpenBLAS a dependency of the packages. Only an OpenBLAS beside them is taken, since
# libraries from elsewhere were built on a BLAS that their owner chose.

add_library(ketla_shared_blas INTERFACE)
if(KETLA_HAVE_SUITESPARSE)
  cmake_path(GET KETLA_CHOLMOD PARENT_PATH folder)
elseif(KETLA_HAVE_MPI)
  cmake_path(GET KETLA_SCALAPACK PARENT_PATH folder)
else()
  return()
endif()
find_library(KETLA_SHARED_OPENBLAS NAMES libopenblas.so libopenblas.so.0 NAMES_PER_DIR
             HINTS ${folder} NO_DEFAULT_PATH VALIDATOR ketla_accept_32_bits
             DOC "The 32-bit OpenBLAS for SuiteSparse and ScaLAPACK, or OFF to leave them their own BLAS")
if(NOT KETLA_SHARED_OPENBLAS)
  message(STATUS "Ketla: SuiteSparse and ScaLAPACK on their own BLAS")
  return()
endif()

ketla_integer_bits(bits ilaver_ ${KETLA_SHARED_OPENBLAS})
if(bits EQUAL 64)
  message(FATAL_ERROR "Ketla needs 32-bit integers in KETLA_SHARED_OPENBLAS, but ${KETLA_SHARED_OPENBLAS} "
                      "has 64-bit integers. Set it to another OpenBLAS, or to OFF.")
endif()
message(STATUS "Ketla: SuiteSparse and ScaLAPACK on ${KETLA_SHARED_OPENBLAS}")
target_link_libraries(ketla_shared_blas INTERFACE ketla_shared_kernels ${KETLA_SHARED_OPENBLAS})
