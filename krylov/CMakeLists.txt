add_library(ketla_krylov OBJECT
  basis.c confirmation.c convergence.c eigenpairs.c evolution.c expm.c fixed_steps.c operator.c
  orthogonalize.c outliers.c pade.c propagation.c restart.c schur.c schur_cells.c search.c series.c
  small.c substeps.c symmetric.c watch.c)
target_link_libraries(ketla_krylov PRIVATE ketla_settings)
