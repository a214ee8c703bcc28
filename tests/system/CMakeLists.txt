# Ketla on machines, and beside libraries, that this one only imitates.

add_library(ketla_mock_machine OBJECT mock_machine.c)
target_link_libraries(ketla_mock_machine PRIVATE ketla_settings PUBLIC ${CMAKE_DL_LIBS})
target_link_options(ketla_mock_machine INTERFACE LINKER:--export-dynamic-symbol=fopen)

ketla_add_suite(memory_limits SOURCES test_memory_limits.c BACKENDS cpu
                LIBRARIES ketla_mock_machine ketla_formats)
# A sanitizer's own memory would count as the blocks'.
if(NOT KETLA_SANITIZE)
  ketla_add_suite(shared_pages SOURCES test_shared_pages.c BACKENDS cpu LIBRARIES ketla_system)
endif()

ketla_add_suite(blas_threads SOURCES test_blas_threads.c BACKENDS cpu
                ENVIRONMENT OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)

add_library(ketla_mock_openblas SHARED mock_openblas.c)
target_link_libraries(ketla_mock_openblas PRIVATE ketla_settings PUBLIC OpenMP::OpenMP_C)
set_target_properties(ketla_mock_openblas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The mock has OpenBLAS's plain names, which only this build's headers declare.
if(KETLA_BLAS_KIND STREQUAL openblas AND NOT KETLA_BLAS_FILE MATCHES "(scipy_|64_)[^/]*$")
  set(vendor ${PROJECT_SOURCE_DIR}/backends/cpu/vendor)
  ketla_add_suite(blas_team SOURCES test_blas_team.c ${vendor}/openblas.c ${vendor}/turns.c
                  BACKENDS cpu LIBRARIES ketla_mock_openblas)
  target_include_directories(test-blas_team SYSTEM PRIVATE
                             $<TARGET_PROPERTY:ketla_vendor,INTERFACE_INCLUDE_DIRECTORIES>)
  ketla_add_test(blas_team_pthreads.cpu COMMAND test-blas_team pthreads LABELS cpu)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  ketla_add_suite(shared_kernel_choice SOURCES test_kernel_choice.c BACKENDS cpu
                  LIBRARIES ketla_shared_kernels ketla_mock_openblas)
endif()
if(TARGET ketla_kernel_choice)
  ketla_add_suite(kernel_choice SOURCES test_kernel_choice.c mock_openblas.c BACKENDS cpu
                  LIBRARIES ketla_kernel_choice OpenMP::OpenMP_C)
  target_link_options(test-kernel_choice PRIVATE LINKER:--wrap=getenv)
endif()
