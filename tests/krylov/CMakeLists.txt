add_library(ketla_krylov_checks STATIC operators.c)
target_link_libraries(ketla_krylov_checks PUBLIC ketla_test_support)

foreach(suite IN ITEMS arnoldi exponential fixed_steps hard_exponential hard_pairs krylov_calls
    lanczos)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_krylov_checks)
endforeach()
target_link_libraries(test-krylov_calls PRIVATE ketla_test_faults)
