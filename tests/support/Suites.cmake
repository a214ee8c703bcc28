# ketla_add_test(NAME COMMAND ... [LABELS ...] [ENVIRONMENT ...])
#
# Registers a command that can find the strict backend. Exit status 77 is a skip.
function(ketla_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;LABELS;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  list(PREPEND test_ENVIRONMENT KETLA_PLUGIN_PATH=${KETLA_TEST_PLUGINS})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS "${test_LABELS}" ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

# ketla_add_suite(NAME SOURCES ... [BACKENDS ...] [LABELS ...] [LIBRARIES ...] [ENVIRONMENT ...])
#
# Builds the cmocka program test-NAME, and registers NAME.BACKEND, labelled BACKEND, for each
# backend. Those that this build or machine lacks are registered too, and show as skipped.
function(ketla_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "" "SOURCES;BACKENDS;LABELS;LIBRARIES;ENVIRONMENT")
  if(NOT suite_BACKENDS)
    set(suite_BACKENDS ${KETLA_TEST_BACKENDS})
  endif()
  add_executable(test-${name} ${suite_SOURCES})
  target_link_libraries(test-${name} PRIVATE ketla_test_support ${suite_LIBRARIES})
  foreach(backend IN LISTS suite_BACKENDS)
    ketla_add_test(${name}.${backend} COMMAND test-${name} ${backend}
                   LABELS ${backend} ${suite_LABELS} ENVIRONMENT ${suite_ENVIRONMENT})
  endforeach()
endfunction()
