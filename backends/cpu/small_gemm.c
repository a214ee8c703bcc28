#include "backends/cpu/small_gemm.h"

#ifdef __x86_64__
#include <string.h>

enum {
    TILE_VECTORS = 3,
    CACHE_LINE = 64,
    LEAST_EXTENT = 4,
    CLASHING_BYTES = 1024, /* columns so far apart share a few sets of the cache */
    TINY_WORK = 512,
    LEAST_DOTTED_INNER = 32,
    MOST_DOTTED_ENTRIES = 1200,
    LEAST_COPIED_WORK = 1000000,  /* From this on OpenBLAS copies the factors, */
    LARGEST_WORK = 1 << 22,       /* and past this it gains by that, */
    LARGEST_DOTTED_WORK = 1 << 26 /* or past this, for long dot products with AVX-512 */
};

#define TEMPLATE "backends/cpu/small_gemm_template.h"
#include "backends/cpu/each_vector.h"

/* With AVX-512, OpenBLAS has kernels for small products that are as good as these, unless the
 * product is tiny or narrow. For a transposed a by a plain b, it has them only for a few long dot
 * products. */
static bool blas_has_kernel(int64_t work, bool dotted, int64_t inner, ketla_matrix c) {
    return work > TINY_WORK && work < LEAST_COPIED_WORK && c.cols >= LEAST_EXTENT &&
           (!dotted || (inner >= LEAST_DOTTED_INNER && c.rows * c.cols <= MOST_DOTTED_ENTRIES));
}

int cpu_small_gemm_bits(void) {
    bool runs = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return !runs ? 0 : __builtin_cpu_supports("avx512f") ? 512 : 256;
}

bool cpu_prefers_small_gemm(ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    int64_t work = kt_size_product(c.rows * c.cols, a.cols);
    bool wide = __builtin_cpu_supports("avx512f");
    bool dotted = !kt_has_dense_columns(a) && kt_has_dense_columns(b);
    bool fills_tiles =
        c.rows >= LEAST_EXTENT && (c.cols >= LEAST_EXTENT || kt_has_dense_columns(a));
    int64_t largest =
        wide && dotted && a.cols >= LEAST_DOTTED_INNER ? LARGEST_DOTTED_WORK : LARGEST_WORK;
    return !ketla_dtype_is_complex(c.dtype) && a.cols <= CPU_SMALL_GEMM_INNER &&
           (fills_tiles || work <= TINY_WORK) &&
           !(wide && blas_has_kernel(work, dotted, a.cols, c)) && work <= largest &&
           cpu_small_gemm_bits() > 0;
}

void cpu_small_gemm(void *room, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                    ketla_matrix c) {
    bool single = kt_is_single(c.dtype);
    if (__builtin_cpu_supports("avx512f")) {
        (single ? multiply_avx512_f32 : multiply_avx512_f64)(alpha, &a, &b, beta, &c, room);
    } else {
        (single ? multiply_avx2_f32 : multiply_avx2_f64)(alpha, &a, &b, beta, &c, room);
    }
}
#else
int cpu_small_gemm_bits(void) {
    return 0;
}

bool cpu_prefers_small_gemm(ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    (void)a, (void)b, (void)c;
    return false;
}

void cpu_small_gemm(void *room, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                    ketla_matrix c) {
    (void)room, (void)alpha, (void)a, (void)b, (void)beta, (void)c;
    __builtin_unreachable();
}
#endif
