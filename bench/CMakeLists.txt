add_library(ketla_bench_cases STATIC
  accuracy.c baseline.c cases.c corpus.c inputs.c results.c rig.c stages.c
  standard.c timing.c vendor_cpu.c
  dense/gemm.c dense/qr.c dense/svd.c
  eigen/corner.c
  eigen/eigh.c eigen/fourier.c eigen/known.c eigen/known_matrix.c eigen/scores.c eigen/tridiagonal.c
  ragged/batch.c ragged/eigh.c ragged/gemm.c ragged/loop.c ragged/qr.c
  ragged/shared_loop.c ragged/svd.c
  sparse/baseline.c sparse/csr.c sparse/graphblas.c sparse/inputs.c sparse/scores.c sparse/spgemm.c
  sparse/spmm.c sparse/transpose.c
  tensor/contract.c tensor/dmrg.c tensor/dmrg_audit.c tensor/permute.c)
target_link_libraries(ketla_bench_cases PUBLIC ketla ketla_dmrg ketla_formats ketla_settings ketla_lapack)
# The baselines' 64-bit LAPACK must not stand in for a shared library's 32-bit one.
target_link_options(ketla_bench_cases INTERFACE LINKER:--exclude-libs,ALL)

if(KETLA_HAVE_SUITESPARSE)
  target_sources(ketla_bench_cases PRIVATE sparse/suitesparse.c)
  target_include_directories(ketla_bench_cases SYSTEM PRIVATE ${KETLA_SUITESPARSE_INCLUDE})
  target_link_libraries(ketla_bench_cases PRIVATE ${KETLA_CHOLMOD} ${KETLA_CXSPARSE})
else()
  target_sources(ketla_bench_cases PRIVATE sparse/no_suitesparse.c)
endif()

# Only its header, from the same SuiteSparse: the library is loaded when a case asks for it.
find_path(KETLA_GRAPHBLAS_INCLUDE GraphBLAS.h NO_DEFAULT_PATH
          HINTS ${KETLA_SUITESPARSE_INCLUDE} ${KETLA_SUITESPARSE_INCLUDE}/..)
if(KETLA_GRAPHBLAS_INCLUDE)
  target_include_directories(ketla_bench_cases SYSTEM PRIVATE ${KETLA_GRAPHBLAS_INCLUDE})
  target_compile_definitions(ketla_bench_cases PRIVATE BENCH_HAVE_GRAPHBLAS)
  target_link_libraries(ketla_bench_cases PRIVATE ${CMAKE_DL_LIBS})
endif()

if(KETLA_HAVE_CUDA)
  target_sources(ketla_bench_cases PRIVATE vendor_cuda.c eigen/cufft.c sparse/cusparse.c)
  target_compile_definitions(ketla_bench_cases PRIVATE BENCH_HAVE_CUDA)
  target_link_libraries(ketla_bench_cases PRIVATE CUDA::cusolver CUDA::cusparse CUDA::cublas CUDA::cudart
    ${CMAKE_DL_LIBS})
endif()

add_executable(ketla-bench main.c options.c sweep.c)
target_link_libraries(ketla-bench PRIVATE ketla_bench_cases)

if(KETLA_HAVE_MPI)
  add_executable(ketla-bench-mpi mpi/main.c mpi/scalapack.c mpi/trial.c)
  target_link_libraries(ketla-bench-mpi PRIVATE ketla_bench_cases ketla_mpi ${KETLA_SCALAPACK})
endif()

if(KETLA_BUILD_TESTS)
  enable_testing()
  # The exit status depends on accuracy alone, on every backend present.
  set(smoke_cases svd-half/graded/48 svd/gaussian/20x31 svd-values/rank-deficient/40x24
      qr/graded/64x24 qr-r/gaussian/24x40 eigh/gaussian/33 eigvalsh/graded/20 gemm/30x17
      corner/150 svd-few/150
      spgemm/stencil5/9 spgemm/rmat16/8 spgemm-repeatable/stencil27/5 spgemm-graphblas/heisenberg/7
      spgemm-corpus/lp_e226 spmv/random16/300 spmm8/heisenberg/6 spmm8-rows/rmat16/6
      transpose/rmat16/7 eigh-lowest100/gaussian/130 eigh-lowest100/known/231 tridiag/uniform/300
      tridiag/uniform-1e-5/257 tridiag-vectors/uniform/90 ragged-svd/few24 ragged-eigh/few24
      ragged-qr/few24 ragged-gemm/few24 permute/odd5 contract/two-site/9
      update/hubbard/6 bond/hubbard/6 sweep/heisenberg/4 sweep-1/spin1/3
      one-thread/spgemm/stencil5/9 fastest/svd/graded/20 fastest/ragged-svd/few24
      fastest/ragged-eigh/few24 fastest/ragged-qr/few24 fastest/ragged-gemm/few24)
  list(TRANSFORM smoke_cases PREPEND --case=)
  add_test(NAME bench.smoke COMMAND ketla-bench --quick --dtype f32,f64,c64,c128 ${smoke_cases})
  add_test(NAME bench.sweep COMMAND ketla-bench --sweep 9:13 --quick --dtype c64)
  set_tests_properties(bench.smoke bench.sweep PROPERTIES ENVIRONMENT_MODIFICATION KETLA_BACKEND=unset:)
endif()
