/* A network is contracted two terms at a time. The operands' terms come first, with each label
 * once, and without the labels that nothing else has. Each step's result follows, and the last
 * term is the output's. */
#ifndef KETLA_TENSOR_NETWORK_STEPS_H
#define KETLA_TENSOR_NETWORK_STEPS_H

#include "tensor/network/network.h"

typedef struct kt_steps {
    const kt_network *network;
    int32_t count; /* of the terms so far */
    kt_term *terms;
    int32_t
        *uses; /* by label: the terms that have it and are still to be contracted, and the output */
} kt_steps;

/* Returns steps that have only the operands' terms so far. */
kt_steps kt_start_steps(kt_lane *lane, const kt_network *network);

/* Adds the term that contracting two others leaves. */
void kt_take_step(kt_lane *lane, kt_steps *steps, int32_t a, int32_t b);

/* Returns the multiplications of the step that joins two terms of dense tensors. */
double kt_multiplications(const kt_steps *steps, int32_t a, int32_t b);

/* Returns all steps in the network's order, with each result's modes where the next step wants
 * them. Fails if a result has too many modes. */
kt_steps kt_lay_out_steps(kt_lane *lane, const kt_network *network);

/* Given the entries of each step's result, reports the largest intermediate. Fails if that has
 * more than `most`, unless `most` is 0. */
bool kt_check_intermediates(kt_lane *lane, const kt_steps *steps, const int64_t *entries,
                            int64_t most, ketla_report *report);

/* Returns scratch for each intermediate, which shares memory with those that are no longer needed.
 */
ketla_matrix *kt_place_intermediates(kt_lane *lane, const kt_steps *steps, ketla_dtype dtype,
                                     const int64_t *entries);

/* Returns the entries of scratch that this takes. */
int64_t kt_span_intermediates(kt_lane *lane, const kt_steps *steps, const int64_t *entries);

#endif
