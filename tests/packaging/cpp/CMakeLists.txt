# A project of its own, which bindings.sh builds against an installed Ketla.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(ketla 1.1 REQUIRED)
add_executable(main main.cpp)
target_compile_features(main PRIVATE cxx_std_17)
target_link_libraries(main PRIVATE ketla::ketla)
