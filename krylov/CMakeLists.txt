add_library(ketla_krylov OBJECT
  basis.c eigenpairs.c evolution.c expm.c operator.c propagation.c restart.c schur.c
  schur_blocks.c small.c symmetric.c)
target_link_libraries(ketla_krylov PRIVATE ketla_settings)
