# What was written against a release keeps working. Add to these files, and change nothing in them.
add_executable(client-1.0 client_1_0.c)
target_link_libraries(client-1.0 PRIVATE ketla ketla_settings)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_sources(client-1.0 PRIVATE frozen_1_0.c)
endif()
if(KETLA_HAVE_MPI)
  target_compile_definitions(client-1.0 PRIVATE KETLA_HAVE_MPI)
  target_include_directories(client-1.0 SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
endif()
foreach(backend IN LISTS KETLA_TEST_BACKENDS)
  ketla_add_test(client-1.0.${backend} COMMAND client-1.0 LABELS ${backend}
                 ENVIRONMENT KETLA_BACKEND=${backend})
endforeach()
