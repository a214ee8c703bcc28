/* Choosing OpenBLAS's kernels on a processor that is newer than it is.
 *
 * It takes such a processor for a Pentium 4 ("Prescott"). Those kernels are several times slower,
 * and in 0.3.21 they crash or give wrong single-precision results. Its only switch is the variable
 * OPENBLAS_CORETYPE, which it reads as it starts. Some processors with AVX-512, such as
 * Sapphire Rapids, get Haswell's kernels, which have half the speed. */
#ifndef KETLA_SYSTEM_KERNELS_H
#define KETLA_SYSTEM_KERNELS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define KT_KERNELS_VARIABLE "OPENBLAS_CORETYPE"

char *openblas_get_corename(void);

/* Returns the name of the best kernels for this processor if OpenBLAS has failed to recognise it,
 * and otherwise null. */
static inline char *kt_better_kernels(void) {
    bool is_haswell =
        strcmp(openblas_get_corename(), "Haswell") == 0 && getenv(KT_KERNELS_VARIABLE) == NULL;
    if (strcmp(openblas_get_corename(), "Prescott") != 0 && !is_haswell) {
        return NULL;
    }
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return "SkylakeX";
    }
    if (is_haswell) {
        return NULL;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "Haswell";
    }
    if (__builtin_cpu_supports("sse4.2")) {
        return "Nehalem";
    }
#endif
    return NULL;
}

#endif
