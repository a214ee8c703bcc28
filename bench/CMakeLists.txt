add_executable(ketla-bench
  accuracy.c baseline.c cases.c inputs.c main.c options.c results.c rig.c timing.c vendor_cpu.c
  dense/eigh.c dense/gemm.c dense/qr.c dense/svd.c)
target_link_libraries(ketla-bench PRIVATE ketla ketla_settings ketla_lapack)
# The baselines' 64-bit LAPACK must not stand in for a shared library's 32-bit one.
target_link_options(ketla-bench PRIVATE LINKER:--exclude-libs,ALL)

if(KETLA_HAVE_CUDA)
  target_sources(ketla-bench PRIVATE vendor_cuda.c)
  target_compile_definitions(ketla-bench PRIVATE BENCH_HAVE_CUDA)
  target_link_libraries(ketla-bench PRIVATE CUDA::cusolver CUDA::cublas CUDA::cudart)
endif()

if(KETLA_BUILD_TESTS)
  enable_testing()
  # The exit status depends on accuracy alone, on every backend present.
  set(smoke_cases svd-half/graded/48 svd/gaussian/20x31 svd-values/rank-deficient/40x24
      qr/graded/64x24 qr-r/gaussian/24x40 eigh/gaussian/33 eigvalsh/graded/20 gemm/30x17)
  list(TRANSFORM smoke_cases PREPEND --case=)
  add_test(NAME bench.smoke COMMAND ketla-bench --quick --dtype f32,f64,c64,c128 ${smoke_cases})
  set_tests_properties(bench.smoke PROPERTIES ENVIRONMENT_MODIFICATION KETLA_BACKEND=unset:)
endif()
