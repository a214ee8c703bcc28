# Suites that span all operations.
add_library(ketla_stress_checks STATIC draws.c mixed.c mixed_derivatives.c mixed_operands.c
            mixed_plans.c)
target_link_libraries(ketla_stress_checks PUBLIC
  ketla_eigen_checks ketla_ragged_checks ketla_sparse_checks ketla_subspace_checks
  ketla_tensor_checks)

ketla_add_suite(allocations SOURCES test_allocations.c BACKENDS strict
                LIBRARIES ketla_stress_checks ketla_test_faults)
ketla_add_suite(differential SOURCES test_differential.c LIBRARIES ketla_stress_checks)
ketla_add_suite(differential_operators SOURCES test_differential_operators.c
                LIBRARIES ketla_stress_checks ketla_krylov_checks)
ketla_add_suite(long_sums SOURCES test_long_sums.c)

# Freed blocks in the C library's cache would count as used.
ketla_add_suite(endurance SOURCES test_endurance.c LIBRARIES ketla_stress_checks
                ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
set_property(TEST endurance.strict APPEND PROPERTY LABELS large)
if(KETLA_HAVE_CUDA)
  ketla_add_suite(exhaustion SOURCES test_exhaustion.c BACKENDS cuda
                  LIBRARIES ketla_stress_checks CUDA::cudart)
  target_compile_definitions(test-endurance PRIVATE KETLA_HAVE_CUDA)
  target_link_libraries(test-endurance PRIVATE CUDA::cudart)
  # One measures the device's free memory, and the other takes all of it.
  set_tests_properties(endurance.cuda exhaustion.cuda PROPERTIES RUN_SERIAL ON)
endif()
