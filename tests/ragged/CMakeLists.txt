add_library(ketla_ragged_checks STATIC approximate.c batch.c checked.c)
target_link_libraries(ketla_ragged_checks PUBLIC ketla_dense_checks)

foreach(suite IN ITEMS corpus edges factors joint kernels plans products refusals)
  ketla_add_suite(ragged_${suite} SOURCES test_ragged_${suite}.c LIBRARIES ketla_ragged_checks)
endforeach()

ketla_add_suite(ragged_recovery SOURCES test_ragged_recovery.c BACKENDS strict
                LIBRARIES ketla_ragged_checks ketla_test_faults)

ketla_add_suite(ragged_warm SOURCES test_ragged_warm.c
                LIBRARIES ketla_ragged_checks ketla_test_faults)

ketla_add_suite(ragged_costs SOURCES test_ragged_costs.c BACKENDS strict
                LIBRARIES ketla_ragged_checks)

ketla_add_suite(ragged_large SOURCES test_ragged_large.c LIBRARIES ketla_ragged_checks
                BACKENDS cpu cuda LABELS large)

# With the shared memory of a small card, blocks leave the kernels at lower orders.
ketla_add_test(ragged_small_card.cuda COMMAND test-ragged_factors cuda LABELS cuda
               ENVIRONMENT KETLA_CUDA_SHARED_BYTES=49152)
ketla_add_test(ragged_joint_small_card.cuda COMMAND test-ragged_joint cuda LABELS cuda
               ENVIRONMENT KETLA_CUDA_SHARED_BYTES=49152)
