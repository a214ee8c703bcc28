add_library(ketla_dense OBJECT
  allocation.c basic.c cholesky.c conventions.c eig.c eigh.c norm.c
  orthonormality.c polar.c qr.c
  qr_cholesky.c qr_householder.c solve.c svd.c svd_gram.c svd_levels.c svd_randomized.c
  svd_rotation.c svd_scratch.c svd_backend.c svd_job.c truncation.c)
target_link_libraries(ketla_dense PRIVATE ketla_settings)
