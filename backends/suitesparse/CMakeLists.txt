# Not a backend: the host's sparse factorisations for all of them, and the CPU's vendor product.
find_path(KETLA_SUITESPARSE_INCLUDE cholmod.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(KETLA_CHOLMOD cholmod REQUIRED)
find_library(KETLA_CXSPARSE cxsparse REQUIRED)
find_library(KETLA_KLU klu REQUIRED)

add_library(ketla_suitesparse MODULE cholesky.c lu.c product.c table.c)
set_target_properties(ketla_suitesparse PROPERTIES PREFIX "" OUTPUT_NAME ketla-suitesparse)
target_include_directories(ketla_suitesparse SYSTEM PRIVATE ${KETLA_SUITESPARSE_INCLUDE})
target_link_libraries(ketla_suitesparse PRIVATE
  ketla_settings ${KETLA_CHOLMOD} ${KETLA_CXSPARSE} ${KETLA_KLU} OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
ketla_export_only(ketla_suitesparse ${PROJECT_SOURCE_DIR}/cmake/suitesparse.map)
add_dependencies(ketla ketla_suitesparse)
