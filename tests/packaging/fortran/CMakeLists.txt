# A project of its own, which bindings.sh builds against an installed Ketla.
cmake_minimum_required(VERSION 3.25)
set(LANGUAGES Fortran CACHE STRING "")
project(consumer LANGUAGES ${LANGUAGES})

find_package(ketla 1.1 REQUIRED COMPONENTS fortran)
# Each folder of a project may ask for it again.
find_package(ketla 1.1 REQUIRED COMPONENTS fortran)

# A library between the program and Ketla can be exported.
add_library(middle INTERFACE)
target_link_libraries(middle INTERFACE ketla::fortran)
install(TARGETS middle EXPORT middle)
install(EXPORT middle DESTINATION cmake)

add_executable(main main.f90)
target_link_libraries(main PRIVATE middle)
