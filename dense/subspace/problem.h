/* A truncation that keeps few values, and the state of its subspace iteration. */
#ifndef KETLA_DENSE_SUBSPACE_PROBLEM_H
#define KETLA_DENSE_SUBSPACE_PROBLEM_H

#include <math.h>

#include "dense/common/truncation.h"
#include "dense/subspace/map.h"

typedef enum kt_values_kind { KT_SINGULAR, KT_BY_MODULUS, KT_BY_VALUE } kt_values_kind;

static inline kt_values_kind kt_hermitian_kind(const ketla_truncation *rule) {
    return rule->by == KETLA_TRUNCATE_BY_VALUE ? KT_BY_VALUE : KT_BY_MODULUS;
}

/* What an iteration may spend before it gives up. */
typedef struct kt_effort {
    int64_t max_width;
    int64_t probe_width; /* how far the block may grow with no sign that this will help */
    int64_t max_products;
} kt_effort;

/* An iteration is patient if it has been asked for, or has no other method to give way to. */
static inline kt_effort kt_patient_effort(int64_t max_width) {
    return (kt_effort){max_width, max_width, KT_NO_LIMIT};
}

static inline bool kt_is_patient(kt_effort effort) {
    return effort.max_products == KT_NO_LIMIT;
}

typedef struct kt_subspace_problem {
    kt_map a;
    kt_values_kind kind;
    const ketla_truncation *rule;
    kt_effort effort;
    ketla_matrix start; /* has no columns, or vectors of A in the backend's memory */
    bool start_is_left;
    uint64_t seed;
    double tolerance;
    bool estimates_tail;
    bool is_semidefinite; /* as the caller says, so that a cut by value need not show it */
} kt_subspace_problem;

/* The block's matrices are plain. For a Hermitian A, x is q and z is y. */
typedef struct kt_block {
    ketla_matrix q, z; /* a basis on the left, and z = A^H q */
    ketla_matrix x, y; /* a basis of z, and y = A x */
} kt_block;

/* The best vectors in a block: A v = u diag(values) + r, with r orthogonal to the block. They are
 * in the order in which a cut keeps them. For a Hermitian A, v is u. The arrays are on the host. */
typedef struct kt_ritz {
    ketla_matrix u, v, r;
    double *values;
    double *sigmas;  /* what the truncation sees of them */
    double *squares; /* the squared length of each column of r */
    double tail;     /* the weight that no value holds, once it has been measured */
    kt_cut cut;
} kt_ritz;

/* Returns the scale of the sigmas. */
static inline double kt_sigma_scale(const kt_subspace_problem *problem) {
    return problem->kind == KT_BY_VALUE ? sqrt(problem->a.scale) : problem->a.scale;
}

#endif
