add_library(ketla_mpi SHARED
  balance.c basic.c call.c context.c conventions.c eigensystem.c eigh.c entries.c exports.c file.c gemm.c
  graded.c grid.c lane.c limits.c matrix.c npy.c operands.c qr.c ragged.c ragged_plan.c redistribute.c reductions.c
  scalapack.c share.c spread.c svd.c svd_gram.c svd_vendor.c)
add_library(ketla::mpi ALIAS ketla_mpi)
target_link_libraries(ketla_mpi PUBLIC ketla MPI::MPI_C
                      PRIVATE ${KETLA_SCALAPACK} ketla_shared_blas ketla_base ketla_interchange ketla_system
                              ketla_settings)
target_compile_definitions(ketla_mpi PUBLIC KETLA_OPEN_MPI=${KETLA_OPEN_MPI})
ketla_export_only(ketla_mpi ${PROJECT_SOURCE_DIR}/cmake/ketla.map)
set_target_properties(ketla_mpi PROPERTIES
  EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
