/* The labels and signs of one step, which contracts a first term with a second:
 *
 *   result(free[0], free[1]) = first(free[0], inner) second(inner reversed, free[1]).
 *
 * With fermions, each term is permuted into that form, and an inner leg that comes into the first
 * term gives a sign of its own. */
#ifndef KETLA_TENSOR_PLAN_PAIRING_H
#define KETLA_TENSOR_PLAN_PAIRING_H

#include "tensor/blocks/signs.h"
#include "tensor/plan/tuples.h"

typedef struct kt_pair {
    const kt_pattern *terms[2];
    kt_choice free[2], inner[2]; /* of each term's modes */
    bool negative;               /* whether the step has a sign as a whole */
} kt_pair;

/* The free modes keep their order, and the inner ones take that of term number `guide`. */
kt_pair kt_pair_terms(const kt_pattern *first, const kt_pattern *second, int guide);

/* Returns the result's pattern, with no blocks yet. Fails if it has too many modes. */
kt_pattern kt_pattern_of_result(kt_lane *lane, const kt_pair *pair);

/* Flips the flag of each block that the signs make negative. */
void kt_apply_signs(const kt_wire *wires, const kt_pattern *pattern, const kt_signs *signs,
                    bool *negated);

/* Flips the flag of each block of one term that enters the step with a minus sign. */
void kt_sign_term(const kt_wire *wires, const kt_pair *pair, int side, bool *negated);

#endif
