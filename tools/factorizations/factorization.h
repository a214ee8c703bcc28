/* What the commands need to know of a factorisation, so that running, timing, saving and comparing
 * are each written once. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_FACTORIZATION_H
#define KETLA_TOOLS_FACTORIZATIONS_FACTORIZATION_H

#include "tools/backends.h"
#include "tools/formats/array.h"

enum { MOST_FACTORS = 3 };

/* What a run found. It lives on the host, and outlives the run's matrices. */
typedef struct outcome {
    ketla_dtype dtype;
    int64_t order; /* the larger of the matrix's extents */
    bool truncates, thorough;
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

typedef struct factorization {
    int factor_count;
    struct {
        const char *name;
        factor_shape shape;
        bool orthonormal;
    } factors[MOST_FACTORS];
    bool truncates;
    ketla_norm_kind norm; /* the one in which the residual is bounded */

    /* Optional: refuses a matrix that does not suit, and may tidy one that does. */
    bool (*prepare)(const options *call, array *a, failure *why);
    /* Optional: the largest rank that can come out, if not min(m, n). */
    int64_t (*capacity)(const options *call, const ketla_matrix *a);
    ketla_status (*run)(ketla_context *context, const options *call, const ketla_matrix *a,
                        const ketla_matrix *factors, ketla_report *report);

    /* The rest get the factors cut to the rank. */

    /* The values that the command prints, as a column. */
    ketla_matrix (*values)(const ketla_matrix *factors);
    /* Allocates *difference and fills it with the matrix whose norm is the residual. */
    ketla_status (*subtract)(ketla_context *context, const ketla_matrix *a,
                             const ketla_matrix *factors, ketla_matrix *difference);

    agreement (*compare)(const options *call, const outcome *first, const outcome *second);
} factorization;

extern const factorization svd_factorization, qr_factorization, eigh_factorization;

#endif
