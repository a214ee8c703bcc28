/* The CUDA backend's thresholds between algorithms. */
#ifndef KETLA_BACKENDS_CUDA_TUNING_H
#define KETLA_BACKENDS_CUDA_TUNING_H

#include "core/backend.h"

/* The properties of a card that the thresholds depend on. */
typedef struct cuda_card {
    int64_t memory_bytes;
    int64_t shared_bytes;      /* of all multiprocessors together */
    int single_to_double_rate; /* how many times faster single precision runs */
} cuda_card;

kt_tuning cuda_tuning(cuda_card card);

/* In each stage of a program, up to so many products of at least this work go to cuBLAS. */
enum { CUDA_MAX_LONE_PRODUCTS = 32 };
#define CUDA_LONE_PRODUCT_MIN_WORK (INT64_C(1) << 33)

/* Likewise, up to so many gathers of one source and at least so many entries go to the move slot.
 * The second bound is for a gather that is all of its stage, and so costs no further launch. */
enum {
    CUDA_MAX_LONE_GATHERS = 8,
    CUDA_LONE_GATHER_MIN_ENTRIES = 1 << 24,
    CUDA_ONLY_GATHER_MIN_ENTRIES = 1 << 16
};

#endif
