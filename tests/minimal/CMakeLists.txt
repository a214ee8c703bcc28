# These plugins stay off the other suites' path, where a command would try them on everything.
set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
set(environment KETLA_PLUGIN_PATH=${plugins}:${KETLA_TEST_PLUGINS})

ketla_add_backend(minimal NO_INSTALL plugin.c)
target_compile_definitions(ketla_backend_minimal PRIVATE
                           STRICT_PLUGIN="$<TARGET_FILE:ketla_backend_strict>")
target_link_libraries(ketla_backend_minimal PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ketla_backend_minimal PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${plugins})
add_dependencies(ketla_backend_minimal ketla_backend_strict)

ketla_add_backend(partial NO_INSTALL partial_plugin.c)
target_link_libraries(ketla_backend_partial PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ketla_backend_partial PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${plugins})

ketla_add_suite(loader SOURCES test_loader.c BACKENDS minimal ENVIRONMENT ${environment})
set_target_properties(test-loader PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(test-loader ketla_backend_minimal ketla_backend_partial)

# Left out are the suites of optional slots (two_stage, ragged_kernels, sparse), those that are
# mostly about sparse operators or the strict backend's controls, and the long ones.
foreach(suite IN ITEMS
    agreement corpus eig eigh elements products qr randomized refusals resources solve svd
    svd_guards truncation underflow
    linear_maps
    tensor_dense_plans
    tensor_blocks tensor_contract tensor_networks tensor_permute tensor_plans tensor_split
    tensor_factors tensor_fermions tensor_layouts tensor_legs tensor_solvers
    eigen_kernels eigen_resources eigh_hard graded levels modulus one_stage overwrite sturm
    tridiagonal tridiagonal_hard tridiagonal_refusals
    programs program_refusals recoupling
    ragged_edges ragged_factors ragged_plans ragged_products ragged_refusals ragged_warm
    arnoldi exponential hard_exponential hard_pairs lanczos)
  ketla_add_test(${suite}.minimal COMMAND test-${suite} minimal LABELS minimal
                 ENVIRONMENT ${environment} OMP_NUM_THREADS=1)
endforeach()

# ./run shows the demonstration on every backend, so it must do without the sparse slots.
if(KETLA_BUILD_TOOLS)
  ketla_add_test(demo.minimal COMMAND ketla_command demo --order 8 --backend minimal
                 LABELS minimal command ENVIRONMENT ${environment} OMP_NUM_THREADS=1)
endif()
