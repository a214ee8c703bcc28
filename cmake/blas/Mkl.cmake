# Intel's oneMKL, as its three layers: an interface, a threading library and the core.
#
# FindBLAS would take Intel's OpenMP beside the compiler's, and two runtimes fight over the cores.

ketla_add_blas_header(mkl_service.h libmkl-dev mkl)
ketla_add_blas_header(mkl_cblas.h libmkl-dev mkl)
ketla_add_blas_header(mkl_lapacke.h libmkl-dev mkl)

# The shared 64-bit interface has the 32-bit one's names. Newer versions of that one also have every
# routine with 64-bit integers, under a name of its own.
list(GET allowed_bits 0 blas_bits)
set(interface intel_lp64)
if(blas_bits EQUAL 64)
  list(GET blas_headers -1 lapacke_header)
  file(STRINGS ${lapacke_header} has_suffixed_names REGEX "LAPACKE_dgesdd_work_64" LIMIT_COUNT 1)
  if(NOT blas_is_embedded AND has_suffixed_names)
    set(blas_suffix _64)
  elseif(blas_is_embedded OR allowed_bits STREQUAL 64)
    set(interface intel_ilp64)
  else()
    set(blas_bits 32)
  endif()
endif()
if(blas_bits EQUAL 64)
  set(blas_macros MKL_ILP64)
endif()

if(BLA_VENDOR MATCHES "_seq$")
  set(threading sequential)
elseif("gomp" IN_LIST OpenMP_C_LIB_NAMES)
  set(threading gnu_thread)
else()
  set(threading intel_thread)
endif()

foreach(layer IN ITEMS ${interface} ${threading} core)
  string(REGEX REPLACE "/libmkl_core([^/]*)$" "/libmkl_${layer}\\1" file ${KETLA_BLAS_FILE})
  if(NOT EXISTS ${file})
    message(FATAL_ERROR "Ketla found ${KETLA_BLAS_FILE}, but there is no ${file} beside it.")
  endif()
  list(APPEND blas_libraries ${file})
endforeach()

list(JOIN blas_libraries "," layers)
if(blas_is_embedded)
  set(blas_libraries -Wl,--start-group,${layers},--end-group ${CMAKE_DL_LIBS})
  target_link_options(ketla_lapack INTERFACE LINKER:--gc-sections)
  file(GLOB licences ${blas_folder}/../share/doc/mkl/licensing/license.txt
       ${blas_folder}/python*/site-packages/mkl_static-*.dist-info/LICENSE.txt)
  list(APPEND licences ${blas_folder}/../share/doc/mkl/licensing/license.txt)
  list(GET licences 0 licence)
  ketla_install_notice(MKL ${licence})
else()
  # No layer names the others among the libraries that it needs.
  set(blas_libraries -Wl,--push-state,--no-as-needed ${blas_libraries} -Wl,--pop-state)
endif()
