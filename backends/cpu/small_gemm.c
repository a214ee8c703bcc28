#include "backends/cpu/small_gemm.h"

#include "backends/cpu/threads.h"

#ifdef __x86_64__
#include <immintrin.h>

enum {
    TILE_VECTORS = 3,
    TILE_COLS = 4,
    LONGEST_INNER = 256,
    CLASHING_BYTES = 1024, /* columns so far apart share a few sets of the cache */
    TINY_WORK = 512,
    LARGEST_SHARED_WORK = 1 << 20, /* past this BLAS gains by its threads, */
    LARGEST_WORK = 1 << 22         /* and past this by its copies */
};

#define AVX2 __attribute__((target("avx2,fma")))
#define INLINED __attribute__((always_inline)) inline

#define REAL float
#define VECTOR __m256
#define INTRINSIC(name) _mm256_##name##_ps
#define TYPED(name) name##_f32
#include "backends/cpu/small_gemm_template.h"

#define REAL double
#define VECTOR __m256d
#define INTRINSIC(name) _mm256_##name##_pd
#define TYPED(name) name##_f64
#include "backends/cpu/small_gemm_template.h"

/* With AVX-512, OpenBLAS has kernels of its own for small products. */
bool cpu_prefers_small_gemm(const kt_lane *lane, ketla_matrix a, ketla_matrix c) {
    int64_t work = kt_size_product(c.rows * c.cols, a.cols);
    bool fills_tiles = c.rows >= TILE_COLS && (c.cols >= TILE_COLS || kt_has_dense_columns(a));
    return !ketla_dtype_is_complex(c.dtype) && a.cols <= LONGEST_INNER &&
           (fills_tiles || work <= TINY_WORK) &&
           (work <= LARGEST_SHARED_WORK ||
            (work <= LARGEST_WORK && cpu_loop_threads(lane, work) == 1)) &&
           __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           !__builtin_cpu_supports("avx512f");
}

void cpu_small_gemm(double alpha, ketla_matrix a, ketla_matrix b, double beta, ketla_matrix c) {
    (kt_is_single(c.dtype) ? multiply_f32 : multiply_f64)(alpha, &a, &b, beta, &c);
}
#else
bool cpu_prefers_small_gemm(const kt_lane *lane, ketla_matrix a, ketla_matrix c) {
    (void)lane, (void)a, (void)c;
    return false;
}

void cpu_small_gemm(double alpha, ketla_matrix a, ketla_matrix b, double beta, ketla_matrix c) {
    (void)alpha, (void)a, (void)b, (void)beta, (void)c;
    __builtin_unreachable();
}
#endif
