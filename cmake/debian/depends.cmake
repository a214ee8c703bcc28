# cpack runs this on the staged files, to find the .deb's dependencies. Its own search would take in
# the plugins for devices, whose libraries a machine without that device need not have.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

file(GLOB_RECURSE binaries "${CPACK_TEMPORARY_DIRECTORY}/*")
list(FILTER binaries INCLUDE REGEX
     "/(ketla|libketla\\.so\\.[0-9.]+|ketla-backend-cpu\\.so|ketla-suitesparse\\.so)$")

# dpkg-shlibdeps wants to run in a source package. A local shlibs file keeps libketla itself out.
set(source "${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps")
file(WRITE "${source}/debian/control" "")
file(WRITE "${source}/debian/shlibs.local" "libketla ${CPACK_PACKAGE_VERSION_MAJOR} ketla\n")
execute_process(COMMAND dpkg-shlibdeps -O -xketla --warnings=0 --ignore-missing-info ${binaries}
                WORKING_DIRECTORY "${source}" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
