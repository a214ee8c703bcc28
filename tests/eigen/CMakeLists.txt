add_library(ketla_eigen_checks STATIC calls.c checked.c matrices.c)
target_link_libraries(ketla_eigen_checks PUBLIC ketla_dense_checks)
# As in the support library, the reference arithmetic takes most of the time.
target_compile_options(ketla_eigen_checks PRIVATE -O3)

foreach(suite IN ITEMS eigen_kernels eigen_resources eigh_hard graded levels modulus one_stage
                       overwrite sturm tridiagonal tridiagonal_corpus tridiagonal_hard
                       tridiagonal_refusals two_stage)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_eigen_checks)
endforeach()

ketla_add_suite(eigen_recovery SOURCES test_eigen_recovery.c BACKENDS strict
                LIBRARIES ketla_eigen_checks ketla_test_faults)
ketla_add_suite(eigen_scale SOURCES test_eigen_scale.c LIBRARIES ketla_eigen_checks BACKENDS cuda)

# With the shared memory of a small card, most columns stay in global memory.
ketla_add_test(one_stage_small_card.cuda COMMAND test-one_stage cuda LABELS cuda
               ENVIRONMENT KETLA_CUDA_SHARED_BYTES=49152)

# Only large matrices would have the wide band otherwise.
foreach(suite IN ITEMS eigen_kernels two_stage)
  ketla_add_test(${suite}_wide_band.cuda COMMAND test-${suite} cuda LABELS cuda
                 ENVIRONMENT KETLA_CUDA_WIDE_BAND=1)
endforeach()
