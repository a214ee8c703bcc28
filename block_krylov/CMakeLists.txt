add_library(ketla_block_krylov OBJECT expm.c solvers.c)
target_link_libraries(ketla_block_krylov PRIVATE ketla_settings)
