/* Random numbers on the host, each a hash of its place. */
#ifndef KETLA_BENCH_RANDOM_H
#define KETLA_BENCH_RANDOM_H

#include <stdint.h>

/* SplitMix64 (Steele, Lea and Flood), in [0, 1). */
static inline double uniform(uint64_t seed, uint64_t place) {
    uint64_t z = ((seed << 56) + place + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (double)(int64_t)((z ^ z >> 31) >> 11) * 0x1p-53;
}

#endif
