# Not a backend: the host's sparse factorisations for all of them, and the CPU's vendor product.
if(NOT KETLA_HAVE_SUITESPARSE)
  return()
endif()

ketla_add_module(ketla_suitesparse ketla-suitesparse suitesparse.map
  cholesky.c host.c klu.c libraries.c lu.c product.c shape.c table.c umfpack.c)
target_include_directories(ketla_suitesparse SYSTEM PRIVATE ${KETLA_SUITESPARSE_INCLUDE})
target_link_libraries(ketla_suitesparse PRIVATE
  ${KETLA_CHOLMOD} ${KETLA_CXSPARSE} ${KETLA_KLU} ${KETLA_UMFPACK} ${KETLA_SUITESPARSE_CONFIG}
  ketla_shared_blas ketla_system OpenMP::OpenMP_C)
ketla_install_module(ketla_suitesparse)
