/* Finds the matrices in a contraction c = a b, so that it becomes
 *
 *   c[batch, rows, cols] = the sum over inner of a[batch, rows, inner] b[batch, inner, cols].
 *
 * Modes that lie next to one another in all operands form a run, which acts as one mode. One run
 * each gives the rows, the columns, the inner length and a strided batch. The other runs become
 * loops. */
#ifndef KETLA_TENSOR_CONTRACT_FIT_H
#define KETLA_TENSOR_CONTRACT_FIT_H

#include "core/lane.h"

/* Each label of a pair is in two or all of its three tensors. */
enum { KT_PAIR_LABELS = 3 * KETLA_MAX_MODES / 2 };

/* A label's kind is numbered by the one side that lacks it: a has no columns, b no rows and c no
 * inner modes. */
typedef enum kt_label_kind {
    KT_COLS = KT_A,
    KT_ROWS = KT_B,
    KT_INNER = KT_C,
    KT_BATCH,
    KT_LABEL_KINDS
} kt_label_kind;

typedef struct kt_fit_request {
    int32_t count;
    const kt_label_kind
        *kinds;           /* the labels of a kind are together, from the fastest to the slowest */
    const kt_mode *modes; /* none is empty */
    ketla_dtype dtype;
    bool conjugated[2];
} kt_fit_request;

typedef struct kt_fit {
    int32_t runs;
    int32_t firsts[KT_PAIR_LABELS], ends[KT_PAIR_LABELS]; /* of their labels */
    int32_t chosen[KT_LABEL_KINDS]; /* the run in each role, or -1; the batch may be from any kind
                                  but the inner */
    double cost, least_cost; /* in multiplications; the second is that of one run in each kind */
} kt_fit;

/* Returns the cost of one product in a call, in multiplications of a large one. */
double kt_product_cost(const kt_tuning *tuning, double rows, double cols, double inner);

void kt_fit_gemm(kt_lane *lane, const kt_fit_request *request, kt_fit *fit);

/* Returns a run as one mode. */
kt_mode kt_run_mode(const kt_fit *fit, int32_t run, const kt_mode *modes);

/* Writes the three matrices of one product, without their data. */
void kt_fit_matrices(const kt_fit_request *request, const kt_fit *fit,
                     ketla_matrix matrices[KT_SIDES]);

/* Turns c = a b into its transpose unless BLAS takes it as it is. Returns whether it did. */
bool kt_orient_for_blas(ketla_matrix matrices[KT_SIDES]);

#endif
