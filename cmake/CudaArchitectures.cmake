# Sets CMAKE_CUDA_ARCHITECTURES for Ketla's folders alone, unless the user or a parent has chosen.

# Where nobody has, CMake caches nvcc's default, which may be too old for Ketla's kernels.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --dryrun -c -x cu /dev/null
                OUTPUT_QUIET ERROR_VARIABLE nvcc_steps)
string(REGEX MATCH "-arch compute_([0-9]+)" nvcc_default "${nvcc_steps}")
set(nvcc_default "${CMAKE_MATCH_1}")
get_property(cache_help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
if(DEFINED CMAKE_CUDA_ARCHITECTURES AND (DEFINED ENV{CUDAARCHS}
   OR NOT CMAKE_CUDA_ARCHITECTURES STREQUAL nvcc_default OR NOT cache_help STREQUAL "CUDA architectures"))
  return()
endif()

execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                RESULT_VARIABLE no_gpu OUTPUT_VARIABLE capabilities ERROR_QUIET)
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_codes ERROR_QUIET)
string(REPLACE "." "" capabilities "${capabilities}")
string(REGEX MATCHALL "[0-9]+" local "${capabilities}")
string(REGEX MATCHALL "[0-9]+" known "${known_codes}")
list(REMOVE_DUPLICATES local)
set(unknown ${local})
list(REMOVE_ITEM unknown ${known} none)
if(no_gpu STREQUAL 0 AND local AND NOT unknown)
  set(CMAKE_CUDA_ARCHITECTURES ${local})
else()
  # Code for 8.0 also runs on 8.6 and 8.9; later cards compile the PTX of 9.0.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
