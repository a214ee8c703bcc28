#include "distributed/share.h"

bool kt_read_share(kt_lane *lane, const ketla_context *context, int64_t count,
                   const int32_t *owners, const ketla_matrix *a, kt_share *share) {
    const ketla_mpi_grid *grid = kt_grid(lane);
    kt_check_pointer(lane, "context", context);
    kt_check_list(lane, "owners", owners, count);
    kt_check_list(lane, "a", a, count);
    KT_CHECK_SAME(lane, "count", count);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        kt_check_range(lane, "its owner", owners[i], 0, grid->info.ranks - 1);
        kt_blame(lane, "block", i);
    }
    if (!kt_ok(lane) || !kt_check_same(lane, "owners", owners, count * (int64_t)sizeof *owners)) {
        return false;
    }
    bool has_first = count > 0 && owners[0] == grid->info.rank;
    if (has_first && !kt_check_extents(lane, "a", a[0].dtype, a[0].rows, a[0].cols)) {
        kt_blame(lane, "block", 0);
    }
    double dtype = has_first ? a[0].dtype : count == 0 ? KETLA_F64 : 0;
    kt_combine(lane, grid->all, MPI_MAX, &dtype, 1);
    *share = (kt_share){count, owners, (ketla_dtype)dtype};
    return kt_ok(lane);
}

const ketla_matrix *kt_own_blocks(kt_lane *lane, const kt_share *share, const ketla_matrix *blocks,
                                  ketla_dtype dtype) {
    ketla_matrix *own = blocks != NULL ? kt_host_scratch(lane, share->count, sizeof *own) : NULL;
    for (int64_t i = 0; i < share->count && own != NULL; i++) {
        own[i] = share->owners[i] == kt_grid(lane)->info.rank ? blocks[i]
                                                              : ketla_col_major(dtype, NULL, 0, 0);
    }
    return own;
}

bool kt_read_share_options(kt_lane *lane, const kt_share *share, const ketla_ragged_options *given,
                           ketla_ragged_options *options) {
    int64_t bytes = share->count * (int64_t)sizeof(int64_t);
    kt_read_struct(lane, "options", given, options, sizeof *options);
    options->size = sizeof *options;
    return KT_CHECK_SAME(lane, "options", options->algorithm, options->triangle,
                         options->count_multiplets, options->approximate_steps) &&
           kt_check_range(lane, "approximate_steps", options->approximate_steps, 0, 0) &&
           kt_check_same(lane, "real_weights", options->real_weights,
                         options->real_weights != NULL ? bytes : 0) &&
           kt_check_same(lane, "weights", options->weights, options->weights != NULL ? bytes : 0) &&
           kt_check_same(lane, "min_ranks", options->min_ranks,
                         options->min_ranks != NULL ? bytes : 0);
}
