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

/* In each stage of a program, up to so many products go to cuBLAS. */
enum { CUDA_MAX_LONE_PRODUCTS = 64 };

/* Returns the least work of such a product. One that is all of its stage costs no further launch.
 */
static inline int64_t cuda_lone_product_min_work(ketla_dtype dtype, bool is_whole_stage) {
    int exponent = is_whole_stage ? 26 : dtype == KETLA_F64 ? 40 : dtype == KETLA_C128 ? 30 : 29;
    return INT64_C(1) << exponent;
}

/* Likewise, up to so many gathers of one source and at least so many entries go to the move slot.
 * The first bound is for those that permute, and the second for one that is all of its stage. */
enum {
    CUDA_MAX_LONE_GATHERS = 8,
    CUDA_LONE_GATHER_MIN_ENTRIES = 1 << 22,
    CUDA_ONLY_GATHER_MIN_ENTRIES = 1 << 19
};

#endif
