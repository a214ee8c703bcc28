if(NOT KETLA_HAVE_CUDA)
  return()
endif()

ketla_add_backend(cuda blas.c driver.c eigen.c factors.c lanes.c loading.c memory.c pool.c svd.c
  table.c transfer.c tuning.c vendor.c elements.cu lists.cu reductions.cu vectors.cu
  eigen/apply_chase.cu eigen/bisect.cu eigen/chase.cu eigen/divide_merges.cu eigen/divide_vectors.cu
  eigen/hermitian.cu eigen/panel.cu eigen/shifted.cu
  joint/back_transform.c joint/reduction.c joint/rounds.c joint/bidiagonalize.cu joint/descent.cu
  joint/merges.cu joint/strips.cu joint/triangles.cu
  program/gathers.cu program/nonzeros.cu program/products.cu program/program.c
  program/schedule_gathers.c program/schedule_products.c
  ragged/copy.cu ragged/factor.cu ragged/multiply.cu
  sparse/vendor_product.c sparse/combine.cu sparse/dense.cu sparse/indices.cu sparse/scan.cu
  sparse/sort.cu sparse/spgemm.cu sparse/spgemm_bitmaps.cu sparse/spgemm_groups.cu
  sparse/spgemm_merge.cu sparse/spgemm_tables.cu sparse/spmm.cu sparse/spmm_tiles.cu
  sparse/residual.cu sparse/substitute.cu tensor/move.cu tensor/tiles.cu)
target_compile_options(ketla_backend_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
set(libraries CUDA::cusolver CUDA::cusparse CUDA::cublas CUDA::cudart)
target_link_libraries(ketla_backend_cuda PRIVATE ${libraries} ${CMAKE_DL_LIBS})
if(KETLA_WERROR)
  target_compile_options(ketla_backend_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()

# CMake leaves the folders that nvcc searches out of a run path, though the loader may not know them.
# The real folder comes first, since a link such as /usr/local/cuda moves on to the next release.
set(folders "")
foreach(library IN LISTS libraries)
  get_target_property(file ${library} IMPORTED_LOCATION)
  cmake_path(GET file PARENT_PATH folder)
  file(REAL_PATH ${folder} real_folder)
  list(APPEND folders ${real_folder} ${folder})
endforeach()
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set_property(TARGET ketla_backend_cuda APPEND PROPERTY BUILD_RPATH ${folders})
set_property(TARGET ketla_backend_cuda APPEND PROPERTY INSTALL_RPATH ${folders})

ketla_install_notice(CUB ${CMAKE_CURRENT_SOURCE_DIR}/CUB-LICENSE)
ketla_install_notice(Thrust ${CMAKE_CURRENT_SOURCE_DIR}/THRUST-LICENSE)
