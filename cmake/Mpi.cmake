# Sets KETLA_HAVE_MPI, and finds MPI::MPI_C and KETLA_SCALAPACK, a ScaLAPACK with 32-bit integers that
# was built for that MPI. KETLA_OPEN_MPI is then 1 for Open MPI, and 0 for MPICH and its relatives.

set(KETLA_HAVE_MPI OFF)
string(TOUPPER "${KETLA_MPI}" wanted)
if(NOT wanted STREQUAL AUTO AND NOT KETLA_MPI)
  return()
endif()

function(ketla_without_mpi reason)
  if(NOT wanted STREQUAL AUTO)
    message(FATAL_ERROR "KETLA_MPI is ON, but ${reason}")
  endif()
  message(WARNING "Ketla: no libketla_mpi, as ${reason}")
endfunction()

# The two families' handles differ in type. Those of Open MPI are addresses of its own symbols.
function(ketla_accept_same_mpi accepted scalapack)
  file(STRINGS ${scalapack} symbol REGEX "^ompi_mpi_" LIMIT_COUNT 1)
  if((symbol AND NOT KETLA_OPEN_MPI) OR (KETLA_OPEN_MPI AND NOT symbol))
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(scalapack_names scalapack-openmpi scalapack-mpich scalapack)
set(any_scalapack ${KETLA_SCALAPACK})
find_library(any_scalapack NAMES ${scalapack_names} NO_CACHE)
if(any_scalapack)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT wanted STREQUAL AUTO)
  ketla_require(ScaLAPACK libscalapack-openmpi-dev any_scalapack)
  ketla_require(MPI libopenmpi-dev MPI_C_FOUND)
elseif(NOT any_scalapack OR NOT MPI_C_FOUND)
  message(STATUS "Ketla: no libketla_mpi, for want of ScaLAPACK or MPI")
  return()
endif()

try_compile(is_open_mpi SOURCE_FROM_CONTENT family.c "#include <mpi.h>\nint main(void) { return OPEN_MPI; }\n"
            NO_CACHE LINK_LIBRARIES MPI::MPI_C)
if(is_open_mpi)
  set(KETLA_OPEN_MPI 1)
  set(families "is Open MPI" "another MPI")
else()
  set(KETLA_OPEN_MPI 0)
  set(families "is not Open MPI" "Open MPI")
endif()

list(TRANSFORM MPI_C_LIBRARIES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE mpi_folders)
find_library(KETLA_SCALAPACK NAMES ${scalapack_names} NAMES_PER_DIR HINTS ${mpi_folders}
             VALIDATOR ketla_accept_same_mpi)
set(is_pair ${KETLA_SCALAPACK})
if(KETLA_SCALAPACK)
  # A file that the user named has not been through the validator.
  ketla_accept_same_mpi(is_pair ${KETLA_SCALAPACK})
endif()
if(NOT is_pair)
  list(JOIN families ", and ${any_scalapack} was built for " mismatch)
  ketla_without_mpi("the MPI of ${MPI_C_COMPILER} ${mismatch}. Install this MPI's ScaLAPACK, or put \
the other MPI first on the path and configure with --fresh.")
  return()
endif()

ketla_integer_bits(scalapack_bits descset_ ${KETLA_SCALAPACK} MPI::MPI_C)
if(scalapack_bits EQUAL 64)
  ketla_without_mpi("${KETLA_SCALAPACK} has 64-bit integers. Set KETLA_SCALAPACK to one with 32-bit integers.")
  return()
endif()
set(KETLA_HAVE_MPI ON)
message(STATUS "Ketla: libketla_mpi, on ${KETLA_SCALAPACK}")
