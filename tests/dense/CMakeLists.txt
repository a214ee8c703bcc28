add_library(ketla_dense_checks STATIC calls.c checked.c checked_others.c resident.c)
target_link_libraries(ketla_dense_checks PUBLIC ketla_test_support)

foreach(suite IN ITEMS agreement corpus determinant eig eigh elements products qr randomized
                       refusals resources solve svd svd_guards underflow truncation)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_dense_checks)
endforeach()

ketla_add_suite(panels SOURCES test_panels.c BACKENDS cpu LIBRARIES ketla_dense_checks)

ketla_add_suite(recovery SOURCES test_recovery.c BACKENDS strict
                LIBRARIES ketla_dense_checks ketla_test_faults)

ketla_add_suite(large SOURCES test_large.c LIBRARIES ketla_dense_checks BACKENDS cpu cuda
                LABELS large)
set_tests_properties(large.cpu large.cuda PROPERTIES RUN_SERIAL ON TIMEOUT 7200)
