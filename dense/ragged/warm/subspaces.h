/* The state of a warm start, and the operations on all blocks that its stages share. The
 * matrix B is a block A, or A^H if the start has left vectors, so that a start always multiplies B
 * from the right. */
#ifndef KETLA_DENSE_RAGGED_WARM_SUBSPACES_H
#define KETLA_DENSE_RAGGED_WARM_SUBSPACES_H

#include "dense/ragged/warm/shelves.h"

typedef struct kt_subspaces {
    kt_batch *batch; /* gets the results */
    const ketla_truncation *rule;
    const ketla_ragged_options *options;
    ketla_report *report;
    bool adjoint; /* whether B is A^H */
    kt_shelving shelving;

    /* These have an entry for each block. */
    const ketla_matrix *inputs;    /* A, in the backend's memory */
    int64_t *rows, *cols, *orders; /* B's extents, and the smaller one */
    int64_t *known;                /* the start's vectors, up to the last that is not zero */
    int64_t *widths;               /* the subspace's dimension, at most the order */

    kt_shelves starts;          /* the vectors are columns */
    const double *unit_factors; /* in the backend's memory: what normalises each of those */

    /* The rest lasts for one round of steps. */
    double *scales;  /* B is so many times the input */
    kt_shelves tall; /* B or B^H, whichever has no fewer rows than columns */
    kt_shelves x, y; /* cols x width, and rows x width */
} kt_subspaces;

/* Returns whether the block's subspace is the whole space, so that it leaves nothing out. */
static inline bool kt_is_whole(const kt_subspaces *job, int64_t i) {
    return job->widths[i] == job->orders[i];
}

/* Returns the factor that gives length 1 to a column of this squared length. It is zero where it
 * would overflow in single precision. */
double kt_unit_factor(double square);

/* Sets each block's `missing` from its width, and gives its values their new place. */
void kt_lay_out_found_values(const kt_subspaces *job);

/* Sets the starts, `known` and the unit factors. */
void kt_load_starts(kt_lane *lane, kt_subspaces *job);

/* Sets `tall` and the scales, and returns each B as a view of its shelf. */
const ketla_matrix *kt_load_blocks(kt_lane *lane, kt_subspaces *job);

/* Returns the adjoint views of all blocks, in host scratch. */
const ketla_matrix *kt_adjoints(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a);

/* For each block, c = a b, and c = c - a b. */
void kt_multiply_all(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a,
                     const ketla_matrix *b, const ketla_matrix *c);
void kt_subtract_all(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a,
                     const ketla_matrix *b, const ketla_matrix *c);

/* Factors a matrix for each block by the exact method, into a batch in scratch. In an
 * approximate job, these are its own matrices, and a graded one's small values stay unresolved. */
kt_batch kt_factor_all(kt_lane *lane, const kt_subspaces *job, kt_block_kind kind,
                       const ketla_matrix *a);

/* A list of copies that one launch makes. */
typedef struct kt_copy_list {
    kt_block_copy *copies;
    int64_t count;
} kt_copy_list;

kt_copy_list kt_new_copy_list(kt_lane *lane, int64_t capacity);

/* Adds a copy unless it is empty. */
void kt_push_copy(kt_copy_list *list, ketla_matrix source, ketla_matrix target,
                  const double *factors);

#endif
