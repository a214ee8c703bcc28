# Compiler settings and output folders that all of Ketla's own targets share.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What a parent sets for its own code must not break Ketla's: static names repeat from file to file,
# and paths such as core/view.h are not Ketla's alone.
set(CMAKE_UNITY_BUILD OFF)
set_property(DIRECTORY PROPERTY INCLUDE_DIRECTORIES "")

find_package(Threads REQUIRED)

# Link this privately. Private headers are included by their path from the project's root.
add_library(ketla_settings INTERFACE)
target_include_directories(ketla_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(ketla_settings INTERFACE _GNU_SOURCE)
set(c_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wstrict-prototypes -Wmissing-prototypes -Wvla $<$<BOOL:${KETLA_WERROR}>:-Werror>)
target_compile_options(ketla_settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_warnings}>")
target_link_libraries(ketla_settings INTERFACE m Threads::Threads)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A parent's -ffast-math would remove the checks for NaN and Inf.
  target_compile_options(ketla_settings INTERFACE $<$<COMPILE_LANGUAGE:C>:-fno-fast-math>)
endif()
if(KETLA_SANITIZE)
  set(sanitize -fsanitize=${KETLA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(ketla_settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitize}>")
  target_link_options(ketla_settings INTERFACE ${sanitize})
endif()

# Exports the symbols that a version script lists, and none from a static archive.
function(ketla_export_only target script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--exclude-libs,ALL)
  # Clang leaves a sanitizer's functions for the program to supply.
  if(NOT KETLA_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
