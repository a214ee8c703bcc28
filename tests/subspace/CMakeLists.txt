add_library(ketla_subspace_checks STATIC checked.c)
target_link_libraries(ketla_subspace_checks PUBLIC ketla_dense_checks)

foreach(suite IN ITEMS linear_maps subspace)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_subspace_checks)
endforeach()

ketla_add_suite(subspace_costs SOURCES test_subspace_costs.c BACKENDS strict
                LIBRARIES ketla_subspace_checks ketla_test_faults)
