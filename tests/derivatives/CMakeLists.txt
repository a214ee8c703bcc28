add_library(ketla_derivative_checks STATIC rules.c)
target_link_libraries(ketla_derivative_checks PUBLIC ketla_test_support)

foreach(suite IN ITEMS spectral multiplets others ragged)
  ketla_add_suite(derivatives_${suite} SOURCES test_${suite}.c LIBRARIES ketla_derivative_checks)
endforeach()

ketla_add_suite(derivatives_recovery SOURCES test_recovery.c BACKENDS strict
                LIBRARIES ketla_derivative_checks ketla_test_faults)

ketla_add_suite(derivatives_blocks SOURCES test_blocks.c
                LIBRARIES ketla_derivative_checks ketla_tensor_checks ketla_test_faults)
