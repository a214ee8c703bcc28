add_library(ketla_eigen_checks STATIC checked.c matrices.c)
target_link_libraries(ketla_eigen_checks PUBLIC ketla_dense_checks)
# As in the support library, the reference arithmetic takes most of the time.
target_compile_options(ketla_eigen_checks PRIVATE -O3)

foreach(suite IN ITEMS sturm tridiagonal tridiagonal_hard two_stage two_stage_hard)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_eigen_checks)
endforeach()
