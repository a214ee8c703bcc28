# Plugins that only the tests may see.
set(KETLA_TEST_PLUGINS ${PROJECT_BINARY_DIR}/lib/test-plugins)
# tests/minimal registers one more backend, for the suites that it can run.
set(KETLA_TEST_BACKENDS cpu strict cuda)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

# Any number of ranks of one thread each, on this machine alone, also as root and in a container.
# Open MPI 5 takes the placing of ranks from the PRTE_ variables, and Open MPI 4 from its own.
# Open MPI leaks, from modules that it has unloaded by the time of the report. A rank that fails or
# crashes must abort, or the others would wait for it.
set(KETLA_MPI_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm=isolated
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    LSAN_OPTIONS=detect_leaks=0 CMOCKA_TEST_ABORT=1)

include(support/Suites.cmake)
include(support/Dlpack.cmake)
include(support/Languages.cmake)

add_subdirectory(strict)
add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(system)
add_subdirectory(dense)
add_subdirectory(derivatives)
add_subdirectory(eigen)
add_subdirectory(krylov)
add_subdirectory(program)
add_subdirectory(ragged)
add_subdirectory(sparse)
add_subdirectory(subspace)
add_subdirectory(tensor)
add_subdirectory(minimal)
add_subdirectory(stress)
add_subdirectory(fuzz)
add_subdirectory(release)
add_subdirectory(embedding)
add_subdirectory(bindings)
if(TARGET ketla::lapack)
  add_subdirectory(lapack)
endif()
add_subdirectory(examples)
add_subdirectory(docs)
if(KETLA_BUILD_TOOLS)
  add_subdirectory(command)
endif()
if(KETLA_HAVE_MPI)
  add_subdirectory(mpi)
endif()
# A sanitized library serves only programs that are sanitized too.
if(PROJECT_IS_TOP_LEVEL AND KETLA_INSTALL AND KETLA_BUILD_TOOLS AND NOT KETLA_SANITIZE)
  add_subdirectory(packaging)
endif()
if(KETLA_BUILD_PYTHON)
  add_subdirectory(python)
endif()
