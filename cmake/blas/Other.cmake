# The BLAS and LAPACK that FindLAPACK has found, with a CBLAS and a LAPACKE of the same width.

set(blas_libraries ${LAPACK_LINKER_FLAGS} ${LAPACK_LIBRARIES})
ketla_measure_blas()
if(NOT blas_bits IN_LIST allowed_bits)
  return()
elseif(blas_bits EQUAL 64)
  # The second is the reference CBLAS's switch, and the third is BLIS's.
  set(blas_macros LAPACK_ILP64 WeirdNEC BLIS_BLAS_INT_TYPE_SIZE=64 OPENBLAS_USE64BITINT)
  ketla_add_c_interface(CBLAS cblas_dgemm libblas64-dev)
  ketla_add_c_interface(LAPACKE LAPACKE_dgetrf_work liblapacke64-dev)
else()
  ketla_add_c_interface(CBLAS cblas_dgemm libblas-dev)
  ketla_add_c_interface(LAPACKE LAPACKE_dgetrf_work liblapacke-dev)
endif()
list(APPEND blas_macros CPU_BLAS_MAY_BE_REFERENCE=1)
ketla_add_blas_header(cblas.h libblas-dev flexiblas blis)
ketla_add_blas_header(lapacke.h liblapacke-dev flexiblas)
