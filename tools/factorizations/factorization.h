/* What the commands need to know of a factorisation, so that running, timing, saving and comparing
 * are each written once. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_FACTORIZATION_H
#define KETLA_TOOLS_FACTORIZATIONS_FACTORIZATION_H

#include "tools/operations/operand.h"

enum { MOST_FACTORS = 3 };

/* What a run found. It lives on the host, and outlives the run's matrices. */
typedef struct outcome {
    ketla_dtype dtype;
    int64_t order; /* the larger of the matrix's extents */
    bool truncates, thorough;
    bool values_only; /* so there is no residual and no orthogonality */
    ketla_report report;
    double seconds;
    double norm;          /* the matrix's, in the factorisation's norm */
    double residual;      /* relative to that */
    double orthogonality; /* measured by a thorough run only */
    double *values;       /* report.rank of them; owned */
} outcome;

/* How one backend's values stand to another's. */
typedef struct agreement {
    double difference;   /* the largest between two values that correspond */
    double bound;        /* what the library promises for it; Inf if it promises nothing */
    const char *problem; /* null, or what else is at odds */
} agreement;

typedef enum factor_shape {
    FACTOR_COLUMNS, /* m x rank */
    FACTOR_VALUES,  /* a real vector */
    FACTOR_ROWS     /* rank x n */
} factor_shape;

/* A factor's type and extents, without data. */
static inline ketla_matrix describe_factor(factor_shape shape, const ketla_matrix *a,
                                           int64_t rank) {
    if (shape == FACTOR_VALUES) {
        return ketla_vector(ketla_dtype_real(a->dtype), NULL, rank);
    }
    return shape == FACTOR_COLUMNS ? ketla_col_major(a->dtype, NULL, a->rows, rank)
                                   : ketla_col_major(a->dtype, NULL, rank, a->cols);
}

typedef struct factor_room {
    int64_t rank; /* a run that finds it too small is repeated */
    bool values_only;
} factor_room;

typedef struct factorization {
    int factor_count;
    struct {
        const char *name;
        factor_shape shape;
        bool orthonormal;
    } factors[MOST_FACTORS];
    bool truncates;
    bool overwrites;      /* run() obeys call->subset.overwrite, and is as fast in either layout */
    bool is_banded;       /* the array holds the columns of a square matrix's band */
    ketla_norm_kind norm; /* the one in which the residual is bounded */

    /* Optional: makes the matrix from the operands, if it is not simply the first, made dense. */
    bool (*load)(const options *call, stored_matrix *a, failure *why);
    /* Optional: refuses a matrix that does not suit, and may tidy one that does. */
    bool (*prepare)(const options *call, stored_matrix *a, failure *why);
    /* Optional: what to make room for, if not all factors at rank min(m, n). */
    factor_room (*room)(const options *call, const ketla_matrix *shape, bool thorough);
    /* A factor without room is zeroed. */
    ketla_status (*run)(ketla_context *context, const options *call, const operand *a,
                        const ketla_matrix *factors, ketla_report *report);

    /* The rest get the factors cut to the rank. */

    /* The values that the command prints, as a column. */
    ketla_matrix (*values)(const ketla_matrix *factors);
    /* Allocates *difference and fills it with the matrix whose norm is the residual. */
    ketla_status (*subtract)(ketla_context *context, const operand *a, const ketla_matrix *factors,
                             ketla_matrix *difference);

    agreement (*compare)(const options *call, const outcome *first, const outcome *second);
} factorization;

extern const factorization svd_factorization, qr_factorization, eigh_factorization,
    eigsh_factorization, tridiagonal_factorization;

#endif
