# Compiles each public header alone. -Wpadded holds the structs to having no implicit padding.
cmake_minimum_required(VERSION 3.25)

file(GLOB headers ${INCLUDE}/ketla/*.h)
if(NOT headers)
  message(FATAL_ERROR "There are no headers in ${INCLUDE}/ketla")
endif()
foreach(header IN LISTS headers)
  execute_process(COMMAND ${COMPILER} -std=${STANDARD} -Wall -Wextra -Wpedantic -Wpadded -Werror
                          -fsyntax-only -I${INCLUDE} -idirafter ${DLPACK} -include ${header}
                          -x ${LANGUAGE} /dev/null
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(SEND_ERROR "${header} does not compile alone as ${STANDARD}")
  endif()
endforeach()
