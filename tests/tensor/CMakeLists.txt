add_library(ketla_tensor_checks STATIC block_networks.c block_operands.c host_tensor.c operands.c)
target_link_libraries(ketla_tensor_checks PUBLIC ketla_test_support)

foreach(suite IN ITEMS blocks contract dense_plans factors fermions layouts legs networks permute
                       plans solvers split)
  ketla_add_suite(tensor_${suite} SOURCES test_tensor_${suite}.c
                  LIBRARIES ketla_tensor_checks ketla_test_faults)
endforeach()

ketla_add_suite(tensor_costs SOURCES test_tensor_costs.c BACKENDS strict
                LIBRARIES ketla_tensor_checks)

ketla_add_suite(tensor_feeds SOURCES test_tensor_feeds.c BACKENDS cpu strict
                LIBRARIES ketla_tensor_checks)

foreach(suite IN ITEMS orders block_orders)
  ketla_add_suite(tensor_${suite} SOURCES test_tensor_${suite}.c lattices.c BACKENDS cpu
                  LIBRARIES ketla_tensor_checks)
endforeach()
