# A project of its own, which the tests build against an installed Ketla.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

find_package(ketla ${WANTED} REQUIRED)

add_executable(from_c main.c)
target_link_libraries(from_c PRIVATE ketla::ketla)
add_executable(from_cxx main.cpp)
target_link_libraries(from_cxx PRIVATE ketla::ketla)
