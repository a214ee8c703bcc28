/* The steps that have a sparse term, such as an MPO tensor or a gate. */
#ifndef KETLA_TENSOR_PLAN_SPARSE_H
#define KETLA_TENSOR_PLAN_SPARSE_H

#include "tensor/plan/gathers.h"
#include "tensor/plan/pairing.h"

/* Returns the product of two sparse pieces, whose arrays are in the holding. */
kt_piece kt_multiply_sparse(kt_lane *lane, const kt_recipe *recipe, const kt_piece *first,
                            const kt_piece *second, bool negative, kt_holding *holding);

/* The product of a sparse piece w and a dense one x is a list of scaled moves:
 *
 *   result[o, s] = the sum of w[o, i] x[i, s] over the nonzeros of w.
 *
 * The spectators s are the modes that x alone has. A slab is all of a block's entries with one o,
 * or with one i, and each slab of the result is one gather. The arrays are in host scratch. */
typedef struct kt_moves_step {
    kt_pair pair;
    kt_pattern result;
    const kt_places *source;
    kt_tuples spectators, slabs; /* a slab's tuple has its sectors, and then its indices */
    kt_groups sources;           /* the blocks of x, by spectator */
    int32_t *first_results;      /* by spectator: its blocks of the result are in a row */
    int32_t *inner_of_source, *outer_of_result; /* the numbers of their sectors on i, and on o */
    int32_t inner_count;
    kt_groups slabs_by_outer;
    int32_t *first_nonzeros; /* by slab */
    struct kt_nonzero *nonzeros;
    bool *negated;    /* by block of x, with the step's signs */
    bool skips_slabs; /* whether the slabs without a nonzero are too many to be listed */
} kt_moves_step;

void kt_start_moves(kt_lane *lane, const kt_recipe *recipe, const kt_piece *sparse,
                    const kt_piece *dense, bool negative, kt_moves_step *step);

/* Writes the result to the target, and returns the multiplications. */
double kt_write_moves(kt_lane *lane, const kt_wire *wires, const kt_moves_step *step,
                      const kt_target *target);

#endif
