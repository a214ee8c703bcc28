ketla_add_backend(strict NO_INSTALL blas.c chase.c costs.c eigen.c elements.c factors.c hermitian.c
                  lane.c mapping.c memory.c program.c program_rules.c ragged.c ragged_factors.c
                  ragged_joint.c reference.c sparse.c sparse_operands.c tensor.c tuning.c)
target_link_libraries(ketla_backend_strict PRIVATE ketla_cpu_table)
set_target_properties(ketla_backend_strict PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KETLA_TEST_PLUGINS})
