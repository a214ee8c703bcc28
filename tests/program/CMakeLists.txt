add_library(ketla_program_checks STATIC drafts.c random_records.c reference.c)
target_link_libraries(ketla_program_checks PUBLIC ketla_tensor_checks)

foreach(suite IN ITEMS programs program_refusals recoupling)
  ketla_add_suite(${suite} SOURCES test_${suite}.c LIBRARIES ketla_program_checks)
endforeach()
