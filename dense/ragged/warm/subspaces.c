#include "dense/ragged/warm/subspaces.h"

#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/packing.h"
#include "dense/ragged/gemm.h"

/* Entries within 2^-40 and 2^40 can be squared and summed in single precision. A scale costs a
 * launch, so only the other blocks get one. */
enum { UNSCALED_EXPONENT = 40 };

double kt_unit_factor(double square) {
    return square > 0x1p-240 ? 1 / sqrt(square) : 0;
}

void kt_lay_out_found_values(const kt_subspaces *job) {
    kt_batch *batch = job->batch;
    batch->value_count = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        batch->blocks[i].missing = job->orders[i] - job->widths[i];
        batch->blocks[i].values = batch->value_count;
        batch->value_count += job->widths[i];
    }
}

kt_copy_list kt_new_copy_list(kt_lane *lane, int64_t capacity) {
    return (kt_copy_list){kt_host_scratch(lane, capacity, sizeof(kt_block_copy)), 0};
}

void kt_push_copy(kt_copy_list *list, ketla_matrix source, ketla_matrix target,
                  const double *factors) {
    if (!kt_is_empty(target)) {
        list->copies[list->count++] = (kt_block_copy){source, target, factors};
    }
}

/* Refuses NaN and Inf, scales the blocks that need it, and returns the scales. `given` has the
 * shelves' blocks as the caller sees them, or is null if they mirror the inputs' triangles. */
static double *scale_safely(kt_lane *lane, const kt_subspaces *job, const char *name,
                            const kt_shelves *shelves, const ketla_matrix *given) {
    double *scales = kt_host_scratch(lane, job->batch->count, sizeof *scales);
    const double *sizes = kt_reduce_shelves(lane, KT_MAX_PART, shelves);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        double largest = 0;
        for (int64_t j = 0; j < shelves->blocks[i].cols && isfinite(largest); j++) {
            double size = sizes[shelves->firsts[i] + j];
            largest = size <= largest ? largest : size;
        }
        if (!isfinite(largest) && given == NULL) {
            kt_load_hermitian(lane, name, job->options->triangle, job->inputs[i],
                              shelves->blocks[i]);
        } else if (!isfinite(largest)) {
            kt_refuse_nonfinite(lane, name, given[i], 0);
        }
        kt_blame_block(lane, job->batch, i);
        bool extreme = kt_ok(lane) && largest > 0 && kt_abs(ilogb(largest)) > UNSCALED_EXPONENT;
        scales[i] = extreme ? kt_safe_scale(KETLA_F32, largest) : 1;
        kt_apply_scale(lane, scales[i], shelves->blocks[i]);
    }
    return scales;
}

/* Returns each start's vectors as columns in the backend's memory, and writes their number. Those
 * past the block's order can add nothing, and are not read. */
static const ketla_matrix *stage_starts(kt_lane *lane, const kt_subspaces *job, bool in_rows) {
    int64_t count = job->batch->count;
    ketla_matrix *vectors = kt_host_scratch(lane, count, sizeof *vectors);
    ketla_matrix **views = kt_host_scratch(lane, count, sizeof(ketla_matrix *));
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        ketla_matrix given = {0};
        if (job->options->starts != NULL && !kt_is_empty(job->options->starts[i])) {
            given = in_rows ? ketla_adjoint(job->options->starts[i]) : job->options->starts[i];
        }
        job->known[i] = given.cols = kt_min(given.cols, job->orders[i]);
        vectors[i] = given;
        views[i] = &vectors[i];
    }
    kt_packing packing = kt_pack(lane, views, count);
    kt_upload_packed(lane, &packing);
    return vectors;
}

void kt_load_starts(kt_lane *lane, kt_subspaces *job) {
    int64_t count = job->batch->count;
    bool in_rows = job->batch->kind == KT_BLOCK_SVD && !job->adjoint;
    const ketla_matrix *vectors = stage_starts(lane, job, in_rows);
    job->starts = kt_new_shelves(lane, &job->shelving, job->cols, job->known);
    kt_copy_list list = kt_new_copy_list(lane, count);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        kt_push_copy(&list, vectors[i], job->starts.blocks[i], NULL);
    }
    kt_deliver(lane, list.copies, list.count);
    scale_safely(lane, job, "start", &job->starts,
                 in_rows ? kt_adjoints(lane, job, job->starts.blocks) : job->starts.blocks);
    double *factors = kt_reduce_shelves(lane, KT_SUM_SQUARES, &job->starts);
    for (int64_t j = 0; j < job->starts.columns && kt_ok(lane); j++) {
        factors[j] = kt_unit_factor(factors[j]);
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        while (job->known[i] > 0 && factors[job->starts.firsts[i] + job->known[i] - 1] == 0) {
            job->known[i]--;
        }
    }
    job->unit_factors = kt_stage_values(lane, factors, job->starts.columns).data;
}

/* Lists the copies that make a whole Hermitian matrix from the lower triangle of another. */
static void add_mirrored(kt_copy_list *list, ketla_matrix lower, ketla_matrix target) {
    kt_push_copy(list, kt_real_parts(ketla_diagonal(lower)), ketla_diagonal(target), NULL);
    for (int64_t j = 0; j + 1 < lower.cols; j++) {
        ketla_matrix below = ketla_block(lower, j + 1, j, lower.rows - j - 1, 1);
        kt_push_copy(list, below, ketla_block(target, j + 1, j, below.rows, 1), NULL);
        kt_push_copy(list, below, ketla_adjoint(ketla_block(target, j, j + 1, 1, below.rows)),
                     NULL);
    }
}

const ketla_matrix *kt_load_blocks(kt_lane *lane, kt_subspaces *job) {
    int64_t count = job->batch->count;
    bool hermitian = job->batch->kind == KT_BLOCK_EIGH;
    int64_t *heights = kt_host_scratch(lane, count, sizeof *heights);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        heights[i] = kt_max(job->rows[i], job->cols[i]);
    }
    job->tall = kt_new_shelves(lane, &job->shelving, heights, job->orders);
    ketla_matrix *b = kt_host_scratch(lane, count, sizeof *b);
    ketla_matrix *a = kt_host_scratch(lane, count, sizeof *a);
    kt_copy_list list = kt_new_copy_list(lane, hermitian ? 2 * job->tall.columns : count);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        ketla_matrix tall = job->tall.blocks[i];
        b[i] = job->rows[i] >= job->cols[i] ? tall : ketla_adjoint(tall);
        a[i] = job->adjoint ? ketla_adjoint(b[i]) : b[i];
        if (hermitian) {
            bool upper = job->options->triangle == KETLA_UPPER;
            add_mirrored(&list, upper ? ketla_adjoint(job->inputs[i]) : job->inputs[i], tall);
        } else {
            bool flipped = (job->rows[i] < job->cols[i]) != job->adjoint;
            kt_push_copy(&list, flipped ? ketla_adjoint(job->inputs[i]) : job->inputs[i], tall,
                         NULL);
        }
    }
    kt_deliver(lane, list.copies, list.count);
    job->scales = scale_safely(lane, job, "a", &job->tall, hermitian ? NULL : a);
    return b;
}

const ketla_matrix *kt_adjoints(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a) {
    ketla_matrix *views = kt_host_scratch(lane, job->batch->count, sizeof *views);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        views[i] = ketla_adjoint(a[i]);
    }
    return views;
}

static void add_products(kt_lane *lane, int64_t count, double alpha, const ketla_matrix *a,
                         const ketla_matrix *b, double beta, const ketla_matrix *c) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_ragged_product *products = kt_host_scratch(lane, count, sizeof *products);
    ketla_matrix *targets = kt_host_scratch(lane, count, sizeof *targets);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        /* BLAS writes an adjoint view without a copy as c^H = b^H a^H. */
        bool plain = kt_is_plain(c[i]);
        products[i] =
            (ketla_ragged_product){plain ? a[i] : ketla_adjoint(b[i]),
                                   plain ? b[i] : ketla_adjoint(a[i]), ketla_real(alpha), i, 0};
        targets[i] = plain ? c[i] : ketla_adjoint(c[i]);
    }
    kt_ragged_gemm(lane, count, products, ketla_real(beta), count, targets);
    kt_scratch_release(lane, mark);
}

void kt_multiply_all(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a,
                     const ketla_matrix *b, const ketla_matrix *c) {
    add_products(lane, job->batch->count, 1, a, b, 0, c);
}

void kt_subtract_all(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a,
                     const ketla_matrix *b, const ketla_matrix *c) {
    add_products(lane, job->batch->count, -1, a, b, 1, c);
}

kt_batch kt_factor_all(kt_lane *lane, const kt_subspaces *job, kt_block_kind kind,
                       const ketla_matrix *a) {
    int64_t count = job->batch->count;
    bool exact = job->options->approximate_steps == 0;
    kt_batch batch = {kind, .count = count,
                      .blocks = kt_host_scratch(lane, count, sizeof(kt_batch_block)),
                      .truncated = kind == KT_BLOCK_EIGH && !exact,
                      .by_modulus = kind == KT_BLOCK_EIGH && job->batch->by_modulus};
    if (!kt_ok(lane)) {
        return batch;
    }
    kt_lay_out_batch(lane, a, false, &batch);
    batch.values = kt_host_scratch(lane, batch.value_count, sizeof *batch.values);
    batch.store = kt_scratch(lane, batch.dtype, batch.element_count, 1);
    ketla_ragged_options options = {sizeof options, job->options->algorithm,
                                    .triangle = exact ? job->options->triangle : KETLA_LOWER};
    ketla_report report = {0};
    kt_hold_progress(lane, true);
    kt_factor_batch(lane, a, false, &options, &batch, &report);
    kt_hold_progress(lane, false);
    job->report->fell_back |= exact && report.fell_back;
    return batch;
}
