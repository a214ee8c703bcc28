add_library(ketla_command_harness STATIC files.c launch.c)
target_link_libraries(ketla_command_harness PUBLIC ketla_commands ketla_test_support)
target_compile_definitions(ketla_command_harness PRIVATE
  KETLA_COMMAND="$<TARGET_FILE:ketla_command>")
add_dependencies(ketla_command_harness ketla_command)

# Suites that don't depend on the backend run once.
foreach(suite agreement convert environment market npy table usage)
  ketla_add_suite(command-${suite} SOURCES test_${suite}.c BACKENDS cpu LABELS command
                  LIBRARIES ketla_command_harness)
endforeach()
foreach(suite compare convert_sparse corpus eigen factorize matmul solve)
  ketla_add_suite(command-${suite} SOURCES test_${suite}.c LABELS command
                  LIBRARIES ketla_command_harness)
endforeach()
ketla_add_suite(command-selftest SOURCES test_selftest.c BACKENDS cpu cuda LABELS command
                LIBRARIES ketla_command_harness)
