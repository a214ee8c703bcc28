# Ketla from other languages: what the library exports for them, ketla.hpp and the Fortran module.

ketla_add_suite(foreign SOURCES test_foreign.c LIBRARIES ketla_tensor_checks ${CMAKE_DL_LIBS})

ketla_add_suite(cpp SOURCES test_cpp.cpp leaks.c LIBRARIES ketla_cpp_settings)

if(NOT TARGET ketla::fortran)
  ketla_skip_without_fortran(fortran)
  return()
endif()
ketla_add_suite(fortran SOURCES test_fortran.c fortran_cases.F90 leaks.c
                LIBRARIES ketla_fortran_settings)
ketla_add_test(fortran_structs COMMAND ${CMAKE_COMMAND} -DCC=${CMAKE_C_COMPILER}
               -DFC=${CMAKE_Fortran_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
               -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/structs
               -P ${CMAKE_CURRENT_SOURCE_DIR}/check_structs.cmake)
