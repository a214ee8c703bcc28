# The DMRG itself, which the command's demonstration and the benchmark run too.
add_library(ketla_dmrg STATIC chain.c models.c)
target_link_libraries(ketla_dmrg PUBLIC ketla PRIVATE ketla_settings)

foreach(example IN ITEMS dmrg exact tebd)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ketla ketla_settings)
endforeach()
target_link_libraries(dmrg PRIVATE ketla_dmrg)
