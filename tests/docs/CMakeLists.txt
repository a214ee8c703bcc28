# Every program of the manual prints what its page says. tests/python runs those in Python.
add_executable(test-page test_page.c)
target_link_libraries(test-page PRIVATE ketla_test_support)

set(extension_c c)
set(extension_cpp cpp)
set(extension_fortran f90)
set(libraries_c ketla ketla_settings)
set(libraries_cpp ketla_cpp_settings)
set(libraries_fortran ketla_fortran_settings)

function(add_sample_test name page language number)
  if(language STREQUAL fortran AND NOT TARGET ketla::fortran)
    ketla_skip_without_fortran(${name})
    return()
  endif()
  if(name STREQUAL sample-embedding-1 AND NOT KETLA_DLPACK_INCLUDE)
    ketla_skip_without_dlpack(${name})
    return()
  endif()
  set(example ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(source ${example}.${extension_${language}})
  add_custom_command(OUTPUT ${source} ${example}.txt
    COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DNUMBER=${number} -DEXAMPLE=${example}
            -DLANGUAGE=${language} -DEXTENSION=${extension_${language}}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/extract_example.cmake
    DEPENDS ${page} extract_example.cmake VERBATIM)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${KETLA_DLPACK_INCLUDE})
  target_link_libraries(${name} PRIVATE ${libraries_${language}})
  foreach(backend IN LISTS KETLA_TEST_BACKENDS)
    ketla_add_test(${name}.${backend} COMMAND test-page ${backend} LABELS ${backend} docs
                   ENVIRONMENT EXAMPLE_PROGRAM=$<TARGET_FILE:${name}> EXAMPLE_OUTPUT=${example}.txt)
  endforeach()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
# The reference has declarations alone, and MPI's program runs in shell.sh.
list(FILTER pages EXCLUDE REGEX "/(reference|mpi)\\.md$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  cmake_path(GET page STEM stem)
  # The programs in C++ and Fortran are those of the pages of these names.
  set(language c)
  if(stem MATCHES "^(cpp|fortran)$")
    set(language ${stem})
  endif()
  file(STRINGS ${page} fences REGEX "^```${language}$")
  set(number 0)
  foreach(fence IN LISTS fences)
    math(EXPR number "${number} + 1")
    add_sample_test(sample-${stem}-${number} ${page} ${language} ${number})
  endforeach()
endforeach()

# A sanitized library serves only programs that are sanitized too.
if(KETLA_BUILD_TOOLS AND NOT KETLA_SANITIZE)
  set(shell_pages README.md docs/tutorial.md docs/command.md docs/examples.md)
  if(KETLA_HAVE_MPI)
    list(APPEND shell_pages docs/mpi.md)
  endif()
  foreach(page IN LISTS shell_pages)
    cmake_path(GET page STEM stem)
    ketla_add_test(sample-${stem}-shell LABELS docs ENVIRONMENT ${KETLA_MPI_TEST_ENVIRONMENT}
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shell.sh ${PROJECT_BINARY_DIR} ${page})
  endforeach()
endif()
