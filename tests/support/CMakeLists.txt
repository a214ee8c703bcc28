add_library(ketla_test_support STATIC
  bounds.c cases.c corpus.c host_matrix.c operands.c pool.c samples.c spectra.c strict.c suite.c)
target_include_directories(ketla_test_support SYSTEM PUBLIC ${KETLA_CMOCKA_INCLUDE})
target_compile_definitions(ketla_test_support PUBLIC KETLA_TEST_PLUGINS="${KETLA_TEST_PLUGINS}")
target_link_libraries(ketla_test_support PUBLIC ketla ketla_settings ${KETLA_CMOCKA} ${CMAKE_DL_LIBS})
# The reference arithmetic takes most of the suites' time, whatever the build type.
target_compile_options(ketla_test_support PRIVATE -O3)

# It replaces malloc, so only the suites that fail allocations link it.
add_library(ketla_test_faults OBJECT faults.c)
target_link_libraries(ketla_test_faults PUBLIC ketla_test_support)
add_dependencies(ketla_test_support ketla_backend_strict)
