# Plugins that only the tests may see.
set(KETLA_TEST_PLUGINS ${PROJECT_BINARY_DIR}/lib/test-plugins)
set(KETLA_TEST_BACKENDS cpu strict cuda)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

include(support/Suites.cmake)

add_subdirectory(strict)
add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(dense)
add_subdirectory(eigen)
add_subdirectory(krylov)
add_subdirectory(ragged)
add_subdirectory(sparse)
add_subdirectory(embedding)
if(KETLA_BUILD_TOOLS)
  add_subdirectory(command)
endif()
