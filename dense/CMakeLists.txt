add_library(ketla_dense OBJECT
  basic/allocation.c basic/basic.c basic/norm.c
  common/conventions.c common/orthonormality.c common/packing.c common/reflectors.c
  common/small.c
  eig/balance.c eig/eig.c eig/hessenberg.c eig/least_norm.c eig/repair.c
  eigh/arrow.c eigh/band.c eigh/eigensystem.c eigh/eigh.c eigh/hidden.c eigh/levels.c
  eigh/modulus.c eigh/one_stage.c eigh/ordering.c eigh/standard_form.c eigh/two_stage.c
  qr/cholesky.c qr/householder.c qr/qr.c
  ragged/arrow_blocks.c ragged/batch.c ragged/bidiagonal_blocks.c
  ragged/checks.c ragged/factorize.c ragged/gemm.c
  ragged/graded_blocks.c ragged/joint.c ragged/outputs.c ragged/plan.c ragged/schedule.c
  ragged/modulus_blocks.c ragged/truncate.c
  ragged/warm/leading.c ragged/warm/ritz.c ragged/warm/shelves.c ragged/warm/single.c
  ragged/warm/steps.c ragged/warm/subspaces.c ragged/warm/warm.c ragged/warm/widths.c
  solve/cholesky.c solve/determinant.c solve/doubtful.c solve/elimination.c
  solve/matching.c solve/solve.c solve/tiny.c
  subspace/basis.c subspace/forecast.c subspace/formed.c subspace/iteration.c subspace/linear_map.c subspace/map.c
  subspace/margins.c subspace/proof.c subspace/ritz.c subspace/scout.c subspace/start.c
  subspace/stored.c
  svd/backend.c svd/choice.c svd/gram.c svd/outputs.c svd/polar.c svd/problem.c svd/randomized.c
  svd/rotation.c svd/scratch.c svd/svd.c
  tridiagonal/grading.c tridiagonal/inverse_iteration.c tridiagonal/spectrum.c
  tridiagonal/tridiagonal.c)
target_link_libraries(ketla_dense PRIVATE ketla_settings)
