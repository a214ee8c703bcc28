# A library's name and headers need not tell the width of its integers, so it is tried.

# ketla_integer_bits(RESULT ROUTINE LIBRARY...)
#
# Gives 32 or 64 for LAPACK's ilaver or ScaLAPACK's descset, named by its symbol. It gives nothing where
# the trial cannot be linked or run, as when cross-compiling.
function(ketla_integer_bits result routine)
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  try_run(failed linked SOURCES ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/integer_width.c NO_CACHE
          COMPILE_DEFINITIONS -DROUTINE=${routine} LINK_LIBRARIES ${ARGN} RUN_OUTPUT_VARIABLE printed)
  if(linked AND printed MATCHES "(32|64) bits")
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

# Gives the symbol of a Fortran routine, in a library that adds a prefix and a suffix to its C routines.
function(ketla_fortran_name result routine prefix suffix)
  if(suffix)
    set(${result} ${prefix}${routine}_64_ PARENT_SCOPE)
  else()
    set(${result} ${prefix}${routine}_ PARENT_SCOPE)
  endif()
endfunction()

# For find_library's VALIDATOR.
function(ketla_accept_32_bits accepted file)
  ketla_integer_bits(bits ilaver_ ${file})
  if(bits EQUAL 64)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
