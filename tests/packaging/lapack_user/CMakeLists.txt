cmake_minimum_required(VERSION 3.25)
project(lapack_user LANGUAGES C)

find_package(ketla 1.1 REQUIRED)
add_executable(program main.c)
# Ubuntu's compilers do this by default.
target_link_options(program PRIVATE LINKER:--as-needed)
target_link_libraries(program PRIVATE ketla::lapack ${LAPACK})
