# cpack runs this on the staged files, to find the .deb's dependencies. Its own search would take in
# the plugins for devices, whose libraries a machine without that device need not have.

file(GLOB_RECURSE binaries "${CPACK_TEMPORARY_DIRECTORY}/*")
list(FILTER binaries INCLUDE REGEX
     "/(ketla|libketla\\.so\\.[0-9.]+|ketla-backend-cpu\\.so|ketla-suitesparse\\.so)$")

# dpkg-shlibdeps wants to run in a source package, and knows a package's root by its DEBIAN folder.
file(GLOB root "${CPACK_TEMPORARY_DIRECTORY}/*")
set(source "${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps")
file(WRITE "${source}/debian/control" "")
file(MAKE_DIRECTORY "${root}/DEBIAN")
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${binaries}
                WORKING_DIRECTORY "${source}" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE "${root}/DEBIAN")
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
