# libketla_lapack over mock hosts. tests/python/test_lapack.py has it under NumPy and SciPy.

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mocks)

function(add_mock_host name bits prefix suffix)
  add_library(ketla_mock_${name} SHARED mock_host.c)
  target_compile_definitions(ketla_mock_${name} PRIVATE BITS=${bits} PREFIX=${prefix} SUFFIX=${suffix})
  target_link_libraries(ketla_mock_${name} PRIVATE ketla_settings)
endfunction()
# The global ones have names that no backend's LAPACK calls.
add_mock_host(global32 32 "" "")
add_mock_host(global64 64 "" _64)
add_mock_host(private32 32 scipy_ _)
add_mock_host(private64 64 scipy_ _)

add_library(ketla_lapack_requests STATIC requests.c)
target_link_libraries(ketla_lapack_requests PUBLIC
  ketla_test_support ketla::lapack ketla_mock_global32 ketla_mock_global64)
ketla_add_suite(lapack_drivers SOURCES test_drivers.c LIBRARIES ketla_lapack_requests)
ketla_add_suite(lapack_forwarding SOURCES test_forwarding.c LIBRARIES ketla_lapack_requests)
ketla_add_suite(lapack_binding SOURCES test_binding.c BACKENDS cpu LIBRARIES ketla_lapack_requests)
target_compile_definitions(test-lapack_binding PRIVATE MOCK_FOLDER="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

add_library(ketla_mock_copies SHARED mock_copies.c)
target_link_libraries(ketla_mock_copies PRIVATE ketla_settings)
ketla_add_suite(lapack_crew SOURCES test_crew.c BACKENDS cpu
                LIBRARIES ketla_lapack_requests ketla::lapack ketla_mock_copies)

function(add_mock_module file source integer)
  add_library(ketla_mock_${file} MODULE ${source})
  set_target_properties(ketla_mock_${file} PROPERTIES PREFIX "" OUTPUT_NAME ${file})
  target_compile_definitions(ketla_mock_${file} PRIVATE INTEGER=${integer})
  target_link_libraries(ketla_mock_${file} PRIVATE ketla_settings ${ARGN})
  add_dependencies(test-lapack_binding ketla_mock_${file})
endfunction()
add_library(ketla_mock_wrapper SHARED mock_wrapper.c)
target_link_libraries(ketla_mock_wrapper PRIVATE ketla_settings ketla_mock_global32)
target_link_options(ketla_mock_wrapper PRIVATE LINKER:--no-as-needed)
add_mock_module(wrapper_user mock_wrapper_user.c int ketla_mock_wrapper)
add_mock_module(caller32 mock_caller.c int32_t ketla_mock_private32)
add_mock_module(caller64 mock_caller.c int64_t ketla_mock_private64)
add_mock_module(linked32 mock_caller.c int32_t ketla::lapack ketla_mock_private32)
add_mock_module(ketla-backend-nested mock_caller.c int32_t ketla_mock_private32)

# A sanitized library serves only programs that are sanitized too.
if(NOT KETLA_SANITIZE)
  foreach(backend IN LISTS KETLA_TEST_BACKENDS)
    ketla_add_test(lapack_reference.${backend} LABELS ${backend}
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/reference.sh $<TARGET_FILE:ketla::lapack> ${backend})
  endforeach()
endif()
