# ketla_require(WHAT PACKAGE VARIABLE...)
#
# Stops, naming the Debian package that has WHAT, unless each variable holds something found.
function(ketla_require what package)
  set(packages libopenblas64-openmp-dev liblapacke64-dev liblapacke-dev libopenblas0 libsuitesparse-dev
      zlib1g-dev ${package})
  list(REMOVE_DUPLICATES packages)
  list(JOIN packages " " packages)
  foreach(variable IN LISTS ARGN)
    if(NOT ${variable})
      message(FATAL_ERROR "Ketla cannot find ${what}. If you have it, add its prefix to CMAKE_PREFIX_PATH. "
                          "Debian and Ubuntu have it in ${package}, and this installs all of Ketla's libraries:\n"
                          "  sudo apt-get install ${packages}\n"
                          "docs/building.md shows how to build without root.")
    endif()
  endforeach()
endfunction()

# ketla_optional(RESULT OPTION FEATURE WHAT PACKAGE VARIABLE...)
#
# Tells whether each variable holds something found. If one does not, this stops like ketla_require,
# unless the option is AUTO. It then says that the build goes without the feature.
function(ketla_optional result option feature what package)
  string(TOUPPER "${${option}}" wanted)
  if(NOT wanted STREQUAL AUTO)
    ketla_require("${what}" ${package} ${ARGN})
  endif()
  foreach(variable IN LISTS ARGN)
    if(NOT ${variable})
      message(STATUS "Ketla: no ${feature}, for want of ${what} (${package} on Debian)")
      set(${result} OFF PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} ON PARENT_SCOPE)
endfunction()
