# Harnesses for libFuzzer, which run.sh builds and runs. Other builds only compile them.
function(ketla_add_fuzzer name source)
  if(KETLA_SANITIZE MATCHES fuzzer)
    add_executable(fuzz-${name} ${source})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT ${source})
  endif()
  target_link_libraries(fuzz-${name} PRIVATE ketla_settings ${ARGN})
endfunction()

foreach(ending IN ITEMS csv mtx npy)
  ketla_add_fuzzer(${ending} fuzz_file.c ketla_formats)
  target_compile_definitions(fuzz-${ending} PRIVATE ENDING="${ending}")
endforeach()
ketla_add_fuzzer(equation fuzz_equation.c ketla)
ketla_add_fuzzer(spec fuzz_spec.c ketla)
ketla_add_fuzzer(block_equation fuzz_block_equation.c ketla)
ketla_add_fuzzer(cgroup fuzz_cgroup.c ketla_system)
target_link_options(fuzz-cgroup PRIVATE LINKER:--wrap=fopen)

# Clang takes minutes to instrument these unrolled kernels, which parse nothing.
if(KETLA_SANITIZE MATCHES fuzzer)
  set(cpu ${PROJECT_SOURCE_DIR}/backends/cpu)
  set_source_files_properties(${cpu}/small_gemm.c ${cpu}/sweep.c ${cpu}/program/planes.c
    TARGET_DIRECTORY ketla_cpu_table PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
