/* The public calls that factor a spread batch whole: each rank's own call, and one status. */
#include "distributed/share.h"

typedef struct batch_call {
    ketla_context *context;
    int64_t count;
    const int32_t *owners;
    const ketla_matrix *a, *left, *values, *right;
} batch_call;

typedef enum batch_kind { BATCH_QR, BATCH_LQ, BATCH_EIGH, BATCH_SVD } batch_kind;

static ketla_status factor_own(batch_kind kind, batch_call own, const ketla_ragged_options *options,
                               ketla_report *report) {
    switch (kind) {
    case BATCH_QR:
        return ketla_ragged_qr(own.context, own.count, own.a, own.left, own.right, options, report);
    case BATCH_LQ:
        return ketla_ragged_lq(own.context, own.count, own.a, own.left, own.right, options, report);
    case BATCH_EIGH:
        return ketla_ragged_eigh(own.context, own.count, own.a, own.values, own.left, options,
                                 report);
    default:
        return ketla_ragged_svd(own.context, own.count, own.a, own.left, own.values, own.right,
                                options, report);
    }
}

static ketla_status factorize(kt_lane *lane, batch_kind kind, batch_call call,
                              const ketla_ragged_options *given, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_share share;
    ketla_ragged_options options;
    ketla_report result = KETLA_REPORT_INIT;
    if (kt_check_struct(lane, "report", report) &&
        kt_read_share(lane, call.context, call.count, call.owners, call.a, &share) &&
        kt_read_share_options(lane, &share, given, &options)) {
        call.a = kt_own_blocks(lane, &share, call.a, share.dtype);
        call.left = kt_own_blocks(lane, &share, call.left, share.dtype);
        call.values = kt_own_blocks(lane, &share, call.values, ketla_dtype_real(share.dtype));
        call.right = kt_own_blocks(lane, &share, call.right, share.dtype);
        if (kt_agree(lane)) {
            kt_adopt(lane, call.context, factor_own(kind, call, &options, &result));
        }
        double rank = (double)result.rank;
        kt_combine(lane, kt_grid(lane)->all, MPI_SUM, &rank, 1);
        result.rank = (int64_t)rank;
    }
    return kt_collective_end_reporting(lane, &result, report);
}

ketla_status ketla_mpi_ragged_qr(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                 const int32_t *owners, const ketla_matrix *a,
                                 const ketla_matrix *q, const ketla_matrix *r,
                                 const ketla_ragged_options *options, ketla_report *report) {
    batch_call call = {context, count, owners, a, q, NULL, r};
    return factorize(kt_collective_begin(grid, __func__), BATCH_QR, call, options, report);
}

ketla_status ketla_mpi_ragged_lq(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                 const int32_t *owners, const ketla_matrix *a,
                                 const ketla_matrix *l, const ketla_matrix *q,
                                 const ketla_ragged_options *options, ketla_report *report) {
    batch_call call = {context, count, owners, a, l, NULL, q};
    return factorize(kt_collective_begin(grid, __func__), BATCH_LQ, call, options, report);
}

ketla_status ketla_mpi_ragged_eigh(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                   const int32_t *owners, const ketla_matrix *a,
                                   const ketla_matrix *w, const ketla_matrix *v,
                                   const ketla_ragged_options *options, ketla_report *report) {
    batch_call call = {context, count, owners, a, v, w, NULL};
    return factorize(kt_collective_begin(grid, __func__), BATCH_EIGH, call, options, report);
}

ketla_status ketla_mpi_ragged_svd(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                  const int32_t *owners, const ketla_matrix *a,
                                  const ketla_matrix *u, const ketla_matrix *s,
                                  const ketla_matrix *vh, const ketla_ragged_options *options,
                                  ketla_report *report) {
    batch_call call = {context, count, owners, a, u, s, vh};
    return factorize(kt_collective_begin(grid, __func__), BATCH_SVD, call, options, report);
}
