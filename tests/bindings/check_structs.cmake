# The Fortran module's constants and derived types agree with the C headers. From the names in
# structs.F90, this writes a program in each language that prints each constant, and each struct's
# size and its fields' offsets, sizes, kinds and initial values. Both must print the same.
cmake_minimum_required(VERSION 3.25)

set(c [[
#include <stdio.h>
#include "ketla/ketla.h"
#define KIND(x) _Generic((x), int32_t: "integer", uint32_t: "integer", int64_t: "integer", \
                         uint64_t: "integer", int64_t *: "integer", double: "real", default: "type")
int main(void) {
]])
set(fortran "")
set(declarations "")

set(structs ${INCLUDE}/ketla/fortran/structs.F90)
file(STRINGS ${structs} lines REGEX "::")
foreach(line IN LISTS lines)
  if(line MATCHES "parameter :: (KETLA_[A-Z0-9_]+) =")
    list(APPEND constants ${CMAKE_MATCH_1})
    string(APPEND c "printf(\"${CMAKE_MATCH_1} %d\\n\", ${CMAKE_MATCH_1});\n")
    string(APPEND fortran "print '(a, i0)', '${CMAKE_MATCH_1} ', ${CMAKE_MATCH_1}\n")
  elseif(line MATCHES "type, bind\\(c\\) :: ketla_([a-z_]+)$")
    set(x the_${CMAKE_MATCH_1})
    set(type ketla_${CMAKE_MATCH_1})
    string(TOUPPER ${type}_INIT init)
    string(APPEND c "#ifndef ${init}\n#define ${init} {0}\n#endif\nstatic ${type} ${x} = ${init};\n"
      "printf(\"${type} %zu\", sizeof ${x});\n"
      "for (size_t i = 0; i < sizeof ${x}; i++) printf(\" %d\", ((signed char *)&${x})[i]);\n"
      "puts(\"\");\n")
    string(APPEND declarations "type(${type}), target :: ${x}\n")
    string(APPEND fortran "print '(a, *(1x, i0))', '${type}', c_sizeof(${x}), &\n"
      "transfer(${x}, [0_c_int8_t])\n")
  elseif(line MATCHES "^        ([a-z]+)\\(.*\\) :: ([a-z_]+)")
    set(name ${type}.${CMAKE_MATCH_2})
    set(field ${CMAKE_MATCH_2})
    string(APPEND c "printf(\"${name} %s %zu %zu\\n\", KIND(${x}.${field}), "
      "offsetof(${type}, ${field}), sizeof ${x}.${field});\n")
    string(APPEND fortran "print '(a, 2(1x, i0))', '${name} ${CMAKE_MATCH_1}', &\n"
      "transfer(c_loc(${x}%${field}), 0_c_intptr_t) - &\ntransfer(c_loc(${x}), 0_c_intptr_t), &\n"
      "size(transfer(${x}%${field}, [0_c_int8_t]))\n")
  endif()
endforeach()

file(WRITE ${FOLDER}/from_c.c "${c}}\n")
file(WRITE ${FOLDER}/from_fortran.F90 "#include \"${structs}\"\n"
  "use, intrinsic :: iso_c_binding\nuse ketla_impl_structs\nimplicit none\n${declarations}${fortran}end\n")
foreach(command IN ITEMS "${CC};-I${INCLUDE};from_c.c;-o;from_c" "${FC};from_fortran.F90;-o;from_fortran"
                         "sh;-c;./from_c >c.txt && ./from_fortran >fortran.txt"
                         "grep;-q;^ketla_truncation.max_rank ;c.txt" "diff;c.txt;fortran.txt")
  execute_process(COMMAND ${command} WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# Of a family such as KETLA_ERROR_, the module has all constants or none.
list(TRANSFORM constants REPLACE "^(KETLA_[A-Z0-9]+).*" "\\1" OUTPUT_VARIABLE families)
list(REMOVE_DUPLICATES families)
list(JOIN families "|" families)
file(GLOB headers ${INCLUDE}/ketla/*.h)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "(${families})_[A-Z0-9_]+ = " missing "${text}")
  list(TRANSFORM missing REPLACE " = " "")
  list(REMOVE_ITEM missing ${constants})
  if(missing)
    message(SEND_ERROR "${structs} lacks ${missing}")
  endif()
endforeach()
