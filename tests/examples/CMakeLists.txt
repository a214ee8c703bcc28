ketla_add_suite(examples SOURCES test_examples.c)
target_compile_definitions(test-examples PRIVATE EXAMPLES="$<TARGET_FILE_DIR:dmrg>")
add_dependencies(test-examples dmrg exact tebd)
