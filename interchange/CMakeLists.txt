# What the commands' file formats and libketla_mpi share.
add_library(ketla_interchange STATIC npy_header.c npy_items.c)
target_link_libraries(ketla_interchange PRIVATE ketla_settings)
