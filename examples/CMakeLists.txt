# The DMRG itself, which the command's demonstration and the benchmark run too.
add_library(ketla_dmrg STATIC chain.c models.c mpo.c)
target_link_libraries(ketla_dmrg PUBLIC ketla PRIVATE ketla_settings)

foreach(example IN ITEMS dmrg exact tebd)
  add_executable(ketla_example_${example} ${example}.c)
  set_target_properties(ketla_example_${example} PROPERTIES OUTPUT_NAME ${example})
  target_link_libraries(ketla_example_${example} PRIVATE ketla ketla_settings)
endforeach()
target_link_libraries(ketla_example_dmrg PRIVATE ketla_dmrg)
