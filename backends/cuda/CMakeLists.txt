if(NOT KETLA_HAVE_CUDA)
  return()
endif()

ketla_add_backend(cuda blas.c driver.c eigen.c factors.c lanes.c memory.c pool.c svd.c table.c
  transfer.c vendor.c elements.cu reductions.cu
  eigen/apply_chase.cu eigen/bisect.cu eigen/chase.cu eigen/divide_merges.cu eigen/divide_vectors.cu
  eigen/hermitian.cu eigen/panel.cu eigen/shifted.cu
  ragged/copy.cu ragged/factor.cu ragged/multiply.cu
  sparse/vendor_product.c sparse/combine.cu sparse/dense.cu sparse/indices.cu sparse/scan.cu
  sparse/sort.cu sparse/spgemm.cu sparse/spgemm_bitmaps.cu sparse/spgemm_groups.cu
  sparse/spgemm_merge.cu sparse/spgemm_tables.cu sparse/spmm.cu sparse/spmm_tiles.cu
  sparse/residual.cu sparse/substitute.cu tensor/move.cu tensor/tiles.cu)
target_compile_options(ketla_backend_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_link_libraries(ketla_backend_cuda PRIVATE
  CUDA::cusolver CUDA::cusparse CUDA::cublas CUDA::cudart ${CMAKE_DL_LIBS})
if(KETLA_WERROR)
  target_compile_options(ketla_backend_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
