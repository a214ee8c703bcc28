add_library(ketla_core OBJECT
  call.c check.c context.c exports.c lane.c long_sums.c names.c plugin.c
  primitives.c reductions.c scaling.c singularity.c staging.c table.c
  defaults/elements.c defaults/hermitian.c defaults/move.c defaults/products.c defaults/program.c
  defaults/tridiagonal.c defaults/workspace.c)
target_link_libraries(ketla_core PRIVATE ketla_settings PUBLIC ketla_system ${CMAKE_DL_LIBS})
