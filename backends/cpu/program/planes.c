#include "backends/cpu/program/planes.h"

#include <string.h>

#define REAL float
#define TYPED(name) name##_f32
#include "backends/cpu/program/strided_template.h"

#define REAL double
#define TYPED(name) name##_f64
#include "backends/cpu/program/strided_template.h"

#ifdef __x86_64__
#define TEMPLATE "backends/cpu/program/rows_template.h"
#include "backends/cpu/each_vector.h"
#endif

cpu_plane_adder *cpu_strided_adder(ketla_dtype dtype) {
    return kt_is_single(dtype) ? add_strided_f32 : add_strided_f64;
}

cpu_plane_adder *cpu_row_adder(ketla_dtype dtype) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        return kt_is_single(dtype) ? add_rows_avx512_f32 : add_rows_avx512_f64;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return kt_is_single(dtype) ? add_rows_avx2_f32 : add_rows_avx2_f64;
    }
#endif
    return cpu_strided_adder(dtype);
}
