/* Includes the file that TEMPLATE names for each REAL, with the VECTOR of AVX2 and with that of
 * AVX-512. A MASK selects the FIRST lanes of a vector. The template undefines the last five names.
 */
#include <immintrin.h>

#define INLINED __attribute__((always_inline)) inline
#define APART __attribute__((noinline))

#define TARGET __attribute__((target("avx2,fma")))
#define REGISTERS 16
#define FIRST(count)                                                                               \
    _mm256_cmpgt_epi32(_mm256_set1_epi32((count) * (int)(sizeof(REAL) / sizeof(int32_t))),         \
                       _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define LOAD_SOME INTRINSIC(maskload)
#define STORE_SOME INTRINSIC(maskstore)
#define JOIN(piece) _mm256_set_m128(piece(1), piece(0))

#define REAL float
#define VECTOR __m256
#define MASK __m256i
#define INTRINSIC(name) _mm256_##name##_ps
#define TYPED(name) name##_avx2_f32
#include TEMPLATE

#define REAL double
#define VECTOR __m256d
#define MASK __m256i
#define INTRINSIC(name) _mm256_##name##_pd
#define TYPED(name) name##_avx2_f64
#include TEMPLATE

#undef TARGET
#undef REGISTERS
#undef FIRST
#undef LOAD_SOME
#undef STORE_SOME
#undef JOIN

#define TARGET __attribute__((target("avx512f")))
#define REGISTERS 32
#define FIRST(count) ((MASK)((1U << (count)) - 1))
#define LOAD_SOME(address, mask) INTRINSIC(maskz_loadu)(mask, address)
#define STORE_SOME INTRINSIC(mask_storeu)
#define JOIN(piece)                                                                                \
    _mm512_insertf32x4(                                                                            \
        _mm512_insertf32x4(_mm512_castps256_ps512(_mm256_set_m128(piece(1), piece(0))), piece(2),  \
                           2),                                                                     \
        piece(3), 3)

#define REAL float
#define VECTOR __m512
#define MASK __mmask16
#define INTRINSIC(name) _mm512_##name##_ps
#define TYPED(name) name##_avx512_f32
#include TEMPLATE

#define REAL double
#define VECTOR __m512d
#define MASK __mmask8
#define INTRINSIC(name) _mm512_##name##_pd
#define TYPED(name) name##_avx512_f64
#include TEMPLATE
