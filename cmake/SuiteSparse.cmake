# Sets KETLA_HAVE_SUITESPARSE, and finds its headers and libraries.

set(KETLA_HAVE_SUITESPARSE OFF)
if(KETLA_SUITESPARSE)
  find_path(KETLA_SUITESPARSE_INCLUDE cholmod.h PATH_SUFFIXES suitesparse)
  find_library(KETLA_CHOLMOD cholmod)
  find_library(KETLA_CXSPARSE cxsparse)
  find_library(KETLA_KLU klu)
  find_library(KETLA_UMFPACK umfpack)
  find_library(KETLA_SUITESPARSE_CONFIG suitesparseconfig)
  ketla_optional(KETLA_HAVE_SUITESPARSE KETLA_SUITESPARSE "sparse factorisations" SuiteSparse libsuitesparse-dev
    KETLA_SUITESPARSE_INCLUDE KETLA_CHOLMOD KETLA_CXSPARSE KETLA_KLU KETLA_UMFPACK KETLA_SUITESPARSE_CONFIG)
endif()
