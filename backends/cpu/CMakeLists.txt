# The table apart from the plugin's entry point, for the strict test backend to build on.
add_library(ketla_cpu_table OBJECT
  bidiagonal.c blas.c blocked.c crew.c eigen.c elements.c factors.c lanes.c memory.c panel.c ranges.c reductions.c
  reflectors.c runs.c small_gemm.c svd.c svd_bidiagonal.c sweep.c table.c threads.c tiles.c tuning.c
  conquer/conquer.c conquer/deflate.c conquer/merge.c conquer/secular.c
  program/feeds.c program/find_feeds.c program/gathers.c program/nonzeros.c program/planes.c
  program/products.c program/stages.c program/strips.c
  ragged/copy.c ragged/factor.c
  tensor/batch.c tensor/boxes.c tensor/move.c
  sparse/column_set.c sparse/combine.c sparse/dense.c sparse/indices.c sparse/sort.c
  sparse/spgemm.c sparse/spmm.c sparse/substitute.c sparse/transpose.c
  tridiagonal/bisect.c tridiagonal/count.c tridiagonal/minors.c tridiagonal/shifted.c
  tridiagonal/reduction.c tridiagonal/spectrum.c tridiagonal/two_stage.c)
target_sources(ketla_cpu_table PRIVATE vendor/xerbla.c)
target_link_libraries(ketla_cpu_table PRIVATE ketla_settings PUBLIC ketla_lapack ketla_system)

ketla_add_backend(cpu plugin.c)
target_link_libraries(ketla_backend_cpu PRIVATE ketla_cpu_table)
