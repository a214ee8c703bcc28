# Ketla inside someone else's program: threads, streams, fork, another BLAS, plugins and headers.

ketla_add_suite(threads SOURCES test_threads.c LABELS threads LIBRARIES ketla_stress_checks)
ketla_add_suite(crowd SOURCES test_crowd.c BACKENDS cpu LIBRARIES OpenMP::OpenMP_C)
# Its other test has OpenMP's teams, whose ordering in libgomp ThreadSanitizer cannot see.
if(KETLA_SANITIZE STREQUAL thread)
  ketla_add_test(crowd_alone.cpu COMMAND test-crowd cpu a_crowd_* LABELS threads)
endif()
ketla_add_suite(process SOURCES test_process.c BACKENDS cpu cuda)
ketla_add_suite(capture SOURCES test_capture.c BACKENDS strict cuda LIBRARIES ketla_program_checks)
if(KETLA_HAVE_CUDA)
  target_compile_definitions(test-capture PRIVATE KETLA_HAVE_CUDA)
  target_link_libraries(test-capture PRIVATE CUDA::cudart)
  ketla_add_suite(streams SOURCES test_streams.c BACKENDS cuda LIBRARIES CUDA::cudart)
  ketla_add_suite(precision SOURCES test_precision.c BACKENDS cuda ENVIRONMENT
    NVIDIA_TF32_OVERRIDE=1 CUBLAS_EMULATE_SINGLE_PRECISION=1 CUBLAS_EMULATE_DOUBLE_PRECISION=1
    CUBLAS_EMULATION_STRATEGY=eager CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT=23)
endif()

ketla_add_suite(host_blas SOURCES test_host_blas.c BACKENDS cpu)
ketla_add_test(host_blas_first.cpu COMMAND test-host_blas cpu LABELS cpu
               ENVIRONMENT KETLA_TEST_HOST_BLAS_FIRST=1)

if(KETLA_DLPACK_INCLUDE)
  include_directories(SYSTEM ${KETLA_DLPACK_INCLUDE})
  ketla_add_suite(dlpack SOURCES test_dlpack.c)
else()
  ketla_skip_without_dlpack(dlpack)
endif()

# These stay off the other suites' plugin path.
set(foreign_plugins ${CMAKE_CURRENT_BINARY_DIR}/foreign)
ketla_add_suite(plugins SOURCES test_plugins.c BACKENDS cpu)
target_compile_definitions(test-plugins PRIVATE FOREIGN_PLUGINS="${foreign_plugins}")
foreach(name IN ITEMS decoy stale)
  add_library(ketla_foreign_${name} MODULE foreign_plugin.c)
  target_link_libraries(ketla_foreign_${name} PRIVATE ketla_settings)
  set_target_properties(ketla_foreign_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ketla-backend-${name} LIBRARY_OUTPUT_DIRECTORY ${foreign_plugins})
  add_dependencies(test-plugins ketla_foreign_${name})
endforeach()

if(KETLA_BLAS_KIND STREQUAL other AND NOT KETLA_BLAS_FILE MATCHES "\\.a$")
  set(cpu_exports xerbla_)
endif()
ketla_add_test(symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJDUMP=${CMAKE_OBJDUMP}
               -DLIBRARY=$<TARGET_FILE:ketla> -DINCLUDE=${PROJECT_SOURCE_DIR}/include
               -DCPU_EXPORTS=${cpu_exports}
               -DMPI_LIBRARY=$<$<BOOL:${KETLA_HAVE_MPI}>:${PROJECT_BINARY_DIR}/lib/libketla_mpi.so>
               -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)

find_program(KETLA_CXX NAMES $ENV{CXX} c++ g++ clang++ REQUIRED)
function(add_header_test compiler language standard)
  ketla_add_test(headers.${standard} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${compiler}
                 -DLANGUAGE=${language} -DSTANDARD=${standard} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                 -DDLPACK=${KETLA_DLPACK_INCLUDE} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_headers.cmake)
  if(KETLA_HAVE_MPI)
    string(REPLACE ";" "$<SEMICOLON>" includes "${MPI_C_INCLUDE_DIRS}")
    ketla_add_test(headers.mpi.${standard} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${compiler}
                   -DLANGUAGE=${language} -DSTANDARD=${standard} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
                   -DDLPACK=${KETLA_DLPACK_INCLUDE} -DMPI_INCLUDES=${includes}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/check_headers.cmake)
  endif()
endfunction()
add_header_test(${CMAKE_C_COMPILER} c c11)
add_header_test(${KETLA_CXX} c++ c++11)
add_header_test(${KETLA_CXX} c++ c++20)
