/* What a test can see and set in the strict backend. One set serves the whole process. */
#ifndef KETLA_TESTS_STRICT_CONTROLS_H
#define KETLA_TESTS_STRICT_CONTROLS_H

#include "core/backend.h"

/* A routine that diverges, or gives NaN, has also destroyed its input. */
enum {
    STRICT_FIRST_EIGH_DIVERGES = 1,
    STRICT_SECOND_EIGH_DIVERGES = 2,
    STRICT_FIRST_SVD_DIVERGES = 4,
    STRICT_SECOND_SVD_DIVERGES = 8,
    STRICT_EIG_DIVERGES = 16,
    STRICT_FIRST_EIGH_GIVES_NAN = 32, /* in one entry of the vectors, with a success code */
    STRICT_FIRST_SVD_GIVES_NAN = 64,
    STRICT_EXPANSION_DECLINES = 128,
    STRICT_VENDOR_PRODUCT_REFUSES = 256,
    STRICT_FIRST_DIVIDE_DIVERGES = 512,
    STRICT_SECOND_DIVIDE_DIVERGES = 1024,
    STRICT_SHIFTED_SOLVE_STALLS = 2048, /* gives ones, which are no eigenvectors */
    STRICT_REDUCTION_DECLINES = 4096,
    STRICT_EIGH_MISORDERS = 8192, /* the first value is 4 epsilon too large */
    STRICT_EVERY_BLOCK_GIVES_UP = 16384
};

typedef struct strict_settings {
    unsigned faults;
    int64_t failing_allocation; /* the value of counts.allocations that fails; 0 for none */
    int64_t failing_block;      /* the value of counts.factored_blocks that gives up; 0 for none */
    bool poison_with_ones;      /* 0xFF bytes in place of quiet NaN */
    bool capturing;             /* whether every stream poses as one that records a graph */
    kt_tuning tuning;           /* of the contexts made from now on */
} strict_settings;

typedef struct strict_counts {
    _Atomic int64_t allocations; /* those that failed included */
    _Atomic int64_t live_allocations;
    /* These are what the CUDA backend would incur. A call of a vendor's library counts as one
     * launch, and so does a sparse or tridiagonal slot, a reduction or a batch of factorisations,
     * though it may take several kernels there. */
    _Atomic int64_t launches, waits;
    _Atomic int64_t uploaded_bytes; /* of operands, and of the slots' lists */
    _Atomic int64_t transfers;      /* of operands, either way */
    /* The ragged slots count their tasks, copies and products. */
    _Atomic int64_t factored_blocks, copied_blocks, multiplied_blocks;
    _Atomic int64_t reduced_blocks, expanded_vectors; /* the former count as factored too */
    _Atomic int64_t opened_lanes, live_lanes;
    _Atomic int64_t orderings; /* of one lane after another */
    _Atomic int64_t vendor_products;
    _Atomic int64_t injected_faults;
} strict_counts;

typedef struct strict_controls {
    strict_settings settings;
    strict_counts counts;
} strict_controls;

KETLA_API strict_controls *ketla_strict_controls(void);

#endif
