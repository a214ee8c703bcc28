if(NOT KETLA_HAVE_CUDA)
  return()
endif()

ketla_add_backend(cuda blas.c driver.c eigen.c factors.c lanes.c memory.c svd.c table.c vendor.c
  elements.cu reductions.cu)
target_link_libraries(ketla_backend_cuda PRIVATE CUDA::cusolver CUDA::cublas CUDA::cudart ${CMAKE_DL_LIBS})
if(KETLA_WERROR)
  target_compile_options(ketla_backend_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
