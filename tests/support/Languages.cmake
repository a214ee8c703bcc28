# The languages of the bindings. Their tests link ketla_cpp_settings or ketla_fortran_settings.
# ketla::fortran exists only if there is a Fortran compiler.
set(werror $<$<BOOL:${KETLA_WERROR}>:-Werror>)

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_library(ketla_cpp_settings INTERFACE)
target_link_libraries(ketla_cpp_settings INTERFACE ketla ketla_settings)
# The optimiser would take longer over these tests than they take to run.
target_compile_options(ketla_cpp_settings INTERFACE
  -O0 -Wall -Wextra -Wpedantic -Wshadow -Wconversion ${werror} ${sanitize})

function(ketla_skip_without_fortran name)
  ketla_add_test(${name} COMMAND sh -c [[
    echo "SKIPPED: this build has no Fortran compiler, or is sanitized"
    echo ",$KETLA_REQUIRE," | grep -q ,fortran, || exit 77
    exit 1]])
endfunction()

# A Fortran compiler need not have the C compiler's sanitizers.
if(KETLA_SANITIZE OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  return()
endif()
# A compiler may have been installed since the last look.
if(NOT CMAKE_Fortran_COMPILER)
  unset(CMAKE_Fortran_COMPILER CACHE)
endif()
include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  return()
endif()
enable_language(Fortran)
include(${PROJECT_SOURCE_DIR}/cmake/ketla-fortran.cmake)
ketla_add_fortran()

# gfortran's warnings are the linter. They also hold the code to the standard.
set(fortran_warnings "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-pedantic;-Wall;-Wextra;\
-Wimplicit-procedure;${werror}>")
target_compile_options(ketla_fortran PRIVATE "${fortran_warnings}")
add_library(ketla_fortran_settings INTERFACE)
target_link_libraries(ketla_fortran_settings INTERFACE ketla::fortran)
target_compile_options(ketla_fortran_settings INTERFACE "${fortran_warnings}")
