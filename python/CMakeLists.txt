# The extension ketla._core. In a build tree, python/ can be put on PYTHONPATH.
enable_language(CXX)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
# Older ones compile the binding, and then refuse None for its optional arguments.
if(nanobind_VERSION VERSION_LESS 2.12)
  message(FATAL_ERROR "Ketla needs nanobind 2.12 or later, but ${Python_EXECUTABLE} has ${nanobind_VERSION}")
endif()

# The stable ABI is for a wheel whose tag promises it.
set(abi "")
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(ketla_python ${abi} NB_SUPPRESS_WARNINGS NOMINSIZE
  binding/block_krylov.cpp binding/block_legs.cpp binding/block_networks.cpp
  binding/block_splits.cpp binding/blocks.cpp binding/linear_maps.cpp binding/programs.cpp
  binding/block_derivatives.cpp binding/derivatives.cpp binding/xla.cpp
  binding/context.cpp binding/dense.cpp binding/krylov.cpp binding/module.cpp binding/operands.cpp
  binding/options.cpp binding/ragged.cpp binding/sparse.cpp binding/tensor.cpp)
target_link_libraries(ketla_python PRIVATE ketla Threads::Threads)
target_compile_options(ketla_python PRIVATE -Wall -Wextra $<$<BOOL:${KETLA_WERROR}>:-Werror>)
set(package ${CMAKE_CURRENT_BINARY_DIR}/ketla)
# As one unit, since nanobind's headers take most of the time.
set_target_properties(ketla_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib
  CXX_STANDARD 17 CXX_EXTENSIONS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD)
  install(TARGETS ketla_python DESTINATION . COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ketla/*.py ketla/*.pyi ketla/py.typed
       ketla/_traced ketla/quimb ketla/tenpy)
  foreach(module IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/bin)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
set(KETLA_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)
