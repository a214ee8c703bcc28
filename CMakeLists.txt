cmake_minimum_required(VERSION 3.25)

file(STRINGS include/ketla/types.h version_lines REGEX "^#define KETLA_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)
project(ketla VERSION ${version} LANGUAGES C)

set(KETLA_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO (if nvcc is found)")
option(KETLA_LAPACK64 "Embed the 64-bit OpenBLAS and LAPACKE archives where they exist" ON)
option(KETLA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KETLA_BUILD_TOOLS "Build the ketla command" ${PROJECT_IS_TOP_LEVEL})
option(KETLA_BUILD_BENCH "Build ketla-bench" ${PROJECT_IS_TOP_LEVEL})
option(KETLA_WERROR "Treat compiler warnings as errors" OFF)
set(KETLA_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Settings.cmake)
include(cmake/Lapack.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(core)
add_subdirectory(dense)
add_subdirectory(sparse)
add_subdirectory(tensor)
add_subdirectory(krylov)

add_library(ketla SHARED)
add_library(ketla::ketla ALIAS ketla)
target_link_libraries(ketla PRIVATE ketla_core ketla_dense ketla_sparse ketla_tensor ketla_krylov)
target_include_directories(ketla PUBLIC ${PROJECT_SOURCE_DIR}/include)
ketla_export_only(ketla ${PROJECT_SOURCE_DIR}/cmake/ketla.map)
set_target_properties(ketla PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Inlining across files takes a fifth off the fixed cost of a call.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES C)
if(has_ipo AND NOT KETLA_SANITIZE)
  set_target_properties(ketla ketla_core ketla_dense ketla_sparse ketla_tensor ketla_krylov PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()

# Every folder under backends/ builds one plugin.
file(GLOB backend_lists CONFIGURE_DEPENDS backends/*/CMakeLists.txt)
foreach(backend_list IN LISTS backend_lists)
  cmake_path(GET backend_list PARENT_PATH backend_folder)
  add_subdirectory(${backend_folder})
endforeach()

if(KETLA_BUILD_TOOLS OR KETLA_BUILD_BENCH OR KETLA_BUILD_TESTS)
  add_subdirectory(tools/formats)
endif()
if(KETLA_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(KETLA_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(KETLA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
