# Everything of the command but its table of subcommands.
add_library(ketla_commands STATIC
  backends.c
  json.c
  load.c
  options.c
  program.c
  progress.c
  summary.c
  commands/calculate.c
  commands/compare.c
  commands/demo.c
  commands/demo_dmrg.c
  commands/demo_sparse.c
  commands/factorize.c
  commands/info.c
  commands/selftest.c
  commands/subject.c
  factorizations/agreement.c
  factorizations/eigh.c
  factorizations/hermitian.c
  factorizations/qr.c
  factorizations/results.c
  factorizations/spectrum.c
  factorizations/svd.c
  factorizations/trial.c
  factorizations/tridiagonal.c
  operations/convert.c
  operations/difference.c
  operations/matmul.c
  operations/operand.c
  operations/solve.c
  operations/task.c
  selftest/dense.c
  selftest/eigen.c
  selftest/probe.c
  selftest/process.c
  selftest/sparse.c)
target_link_libraries(ketla_commands PUBLIC ketla ketla_formats PRIVATE ketla_dmrg ketla_settings)

add_executable(ketla_command main.c)
set_target_properties(ketla_command PROPERTIES OUTPUT_NAME ketla)
target_link_libraries(ketla_command PRIVATE ketla_commands ketla_settings)

if(KETLA_HAVE_MPI)
  add_executable(ketla_mpi_command
    mpi/factorize.c mpi/hermitian.c mpi/main.c mpi/methods.c mpi/source.c mpi/team.c)
  set_target_properties(ketla_mpi_command PROPERTIES OUTPUT_NAME ketla-mpi)
  target_link_libraries(ketla_mpi_command PRIVATE ketla_commands ketla_mpi ketla_settings
                        ${CMAKE_DL_LIBS})
endif()
