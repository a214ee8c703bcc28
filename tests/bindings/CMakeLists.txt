ketla_add_suite(foreign SOURCES test_foreign.c LIBRARIES ketla_tensor_checks ${CMAKE_DL_LIBS})
