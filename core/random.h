/* The random entries that every backend produces. Part of the table's header; compiles as C and as
 * CUDA. Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), counting by row and column. */
#ifndef KETLA_CORE_RANDOM_H
#define KETLA_CORE_RANDOM_H

#include <math.h>
#include <stdbool.h>

#include "ketla/basic.h"

#ifdef __CUDACC__
#define KT_EVERYWHERE static inline __host__ __device__
#else
#define KT_EVERYWHERE static inline
#endif

KT_EVERYWHERE void kt_philox(uint64_t seed, uint32_t words[4]) {
    uint32_t low_key = (uint32_t)seed;
    uint32_t high_key = (uint32_t)(seed >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t first = UINT64_C(0xD2511F53) * words[0];
        uint64_t second = UINT64_C(0xCD9E8D57) * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ low_key;
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ high_key;
        words[3] = (uint32_t)first;
        low_key += 0x9E3779B9U;
        high_key += 0xBB67AE85U;
    }
}

/* In (0, 1), with so few bits that twice it minus one is exact in the element's type. */
KT_EVERYWHERE double kt_unit_interval(uint32_t high, uint32_t low, bool single) {
    if (single) {
        return ((double)(high >> 9) + 0.5) * 0x1p-23;
    }
    return ((double)((uint64_t)high << 20 | low >> 12) + 0.5) * 0x1p-52;
}

KT_EVERYWHERE ketla_scalar kt_random_entry(ketla_distribution distribution, ketla_dtype dtype,
                                           uint64_t seed, int64_t row, int64_t col) {
    uint32_t words[4] = {(uint32_t)row, (uint32_t)(row >> 32), (uint32_t)col,
                         (uint32_t)(col >> 32)};
    kt_philox(seed, words);
    bool is_complex = dtype == KETLA_C64 || dtype == KETLA_C128;
    bool short_form =
        distribution == KETLA_RANDOM_UNIFORM && (dtype == KETLA_F32 || dtype == KETLA_C64);
    double first = kt_unit_interval(words[0], words[1], short_form);
    double second = kt_unit_interval(words[2], words[3], short_form);
    ketla_scalar entry = {2 * first - 1, is_complex ? 2 * second - 1 : 0.0};
    if (distribution == KETLA_RANDOM_NORMAL) {
        double radius = sqrt((is_complex ? -1.0 : -2.0) * log(first));
        double angle = 6.283185307179586 * second;
        entry.re = radius * cos(angle);
        entry.im = is_complex ? radius * sin(angle) : 0.0;
    }
    return entry;
}

#endif
