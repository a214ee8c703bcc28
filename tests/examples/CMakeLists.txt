ketla_add_suite(examples SOURCES test_examples.c)
target_compile_definitions(test-examples PRIVATE EXAMPLES="$<TARGET_FILE_DIR:ketla_example_dmrg>")
add_dependencies(test-examples ketla_example_dmrg ketla_example_exact ketla_example_tebd)
ketla_add_suite(dmrg SOURCES test_dmrg.c LIBRARIES ketla_dmrg)
