#include "tensor/blocks/matrices.h"

#include "core/check.h"
#include "core/primitives.h"
#include "dense/common/packing.h"
#include "dense/common/single.h"
#include "dense/common/truncation.h"
#include "dense/ragged/cut.h"
#include "dense/ragged/outputs.h"
#include "dense/ragged/truncate.h"

bool kt_read_block_options(kt_lane *lane, const ketla_ragged_options *given,
                           ketla_ragged_options *options, const ketla_bond_options **bond) {
    ketla_ragged_options own;
    kt_read_struct(lane, "options", given, &own, sizeof own);
    own.size = sizeof own;
    int32_t steps = own.approximate_steps;
    if (bond != NULL) {
        *bond = own.bond;
        own.bond = NULL;
        own.approximate_steps = 0;
    }
    if (own.starts != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has starts, but a block tensor's start is in the bond's options");
    }
    kt_read_batch_options(lane, 0, NULL, &own, false, options);
    options->approximate_steps = steps;
    return kt_ok(lane);
}

static void set_rank(const kt_matrix_job *job, int64_t i, int64_t rank) {
    job->factors[0].matrices[i].rows = job->matrices[i].rows;
    job->factors[1].matrices[i].cols = job->matrices[i].cols;
    job->factors[0].matrices[i].cols = job->factors[1].matrices[i].rows = rank;
}

/* Gives memory to a factor that is wanted and returns its matrices, and else returns null. */
static const ketla_matrix *place_factor(kt_lane *lane, kt_matrix_job *job, int side) {
    if (!job->wanted[side]) {
        return NULL;
    }
    kt_place_matrices(lane, &job->factors[side], job->count, job->dtype, side == 1);
    return job->factors[side].matrices;
}

/* A single matrix can stop as soon as its cut is settled, which one of a batch cannot. */
static void truncate_one(kt_lane *lane, kt_matrix_job *job, const ketla_truncation *rule,
                         ketla_report *report) {
    int64_t capacity = kt_largest_rank(rule, kt_min(job->matrices->rows, job->matrices->cols));
    ketla_algorithm algorithm = job->options.algorithm == KETLA_ALGORITHM_VENDOR
                                    ? KETLA_ALGORITHM_VENDOR
                                    : KETLA_ALGORITHM_AUTO;
    const ketla_matrix *start = job->options.starts;
    start = start != NULL && !kt_is_empty(*start) ? start : NULL;
    set_rank(job, 0, capacity);
    const ketla_matrix *left = place_factor(lane, job, 0);
    const ketla_matrix *right = place_factor(lane, job, 1);
    job->values = kt_scratch(lane, job->values.dtype, capacity, 1);
    if (job->kind == KT_BLOCK_SVD) {
        ketla_svd_options options = {sizeof options, algorithm, .start = start,
                                     job->options.start_side, job->options.approximate_steps};
        kt_checked_svd(lane, job->matrices, job->truncation, left, &job->values, right, &options,
                       report);
    } else {
        ketla_eigh_options options = {sizeof options, algorithm, job->options.triangle,
                                      .start = start, job->options.approximate_steps};
        kt_checked_eigh(lane, job->matrices, job->truncation, &job->values, left, &options, report);
    }
    set_rank(job, 0, report->rank);
    job->values.rows = report->rank;
}

static void write_factors(kt_lane *lane, kt_matrix_job *job, const kt_batch *batch,
                          kt_batch_outputs out, ketla_report *report) {
    report->rank = 0;
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        set_rank(job, i, batch->blocks[i].rank);
        report->rank += batch->blocks[i].rank;
    }
    out.left = place_factor(lane, job, job->lq);
    out.right = place_factor(lane, job, !job->lq);
    if (job->kind != KT_BLOCK_QR) {
        ketla_matrix *values = kt_host_scratch(lane, job->count, sizeof *values);
        job->values = kt_scratch(lane, job->values.dtype, report->rank, 1);
        for (int64_t i = 0, first = 0; i < job->count && kt_ok(lane); i++) {
            values[i] = kt_rows(job->values, first, batch->blocks[i].rank);
            first += batch->blocks[i].rank;
        }
        out.values = values;
    }
    kt_write_batch(lane, batch, &out);
}

static void factor_batch(kt_lane *lane, kt_matrix_job *job, bool cuts, const ketla_truncation *rule,
                         ketla_report *report) {
    bool cuts_eigenvalues = cuts && job->kind == KT_BLOCK_EIGH;
    kt_batch batch = {job->kind, .count = job->count,
                      .blocks = kt_host_scratch(lane, job->count, sizeof(kt_batch_block)),
                      .truncated = cuts_eigenvalues,
                      .by_modulus = cuts_eigenvalues && rule->by == KETLA_TRUNCATE_BY_MODULUS};
    kt_lay_out_batch(lane, job->matrices, job->lq, &batch);
    if (KT_CHECK_OPERANDS(lane, {"spectrum", rule->spectrum, KT_OPTIONAL_OUTPUT})) {
        kt_check_cut(lane, &batch, rule, &job->options);
    }
    batch.values = kt_host_scratch(lane, batch.value_count, sizeof *batch.values);
    batch.store = kt_scratch(lane, batch.dtype, batch.element_count, 1);
    kt_batch_outputs out = {.values_name = job->kind == KT_BLOCK_SVD ? "s" : "w",
                            .transposed = job->lq,
                            .reversed = cuts_eigenvalues,
                            .absorb = rule->absorb};
    if (cuts) {
        out.rescaling = kt_truncate_batch(lane, job->matrices, rule, &job->options, &batch, report);
    } else {
        kt_factor_batch(lane, job->matrices, job->lq, &job->options, &batch, report);
    }
    write_factors(lane, job, &batch, out, report);
}

void kt_factor_matrices(kt_lane *lane, kt_matrix_job *job, ketla_report *report) {
    ketla_truncation rule;
    job->factors[0] = kt_new_matrix_set(lane, job->count);
    job->factors[1] = kt_new_matrix_set(lane, job->count);
    job->values = kt_scratch(lane, ketla_dtype_real(job->dtype), 0, 1);
    if (!kt_read_truncation(lane, job->truncation, &rule)) {
        return;
    }
    bool cuts = job->kind == KT_BLOCK_SVD || job->truncation != NULL;
    if (cuts && job->count == 1 && job->options.min_ranks == NULL) {
        truncate_one(lane, job, &rule, report);
    } else {
        factor_batch(lane, job, cuts, &rule, report);
    }
}

/* The QR of a square matrix that starts with an orthonormal basis ends with its complement. Random
 * columns fill it up, because the faster ways to a QR need a full rank. */
void kt_complement_factors(kt_lane *lane, kt_matrix_job *job, ketla_report *report) {
    ketla_matrix *bases = job->factors[0].matrices;
    kt_matrix_set squares = kt_new_matrix_set(lane, job->count);
    kt_block_copy *copies = kt_host_scratch(lane, job->count, sizeof *copies);
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        int64_t order = bases[i].cols < bases[i].rows ? bases[i].rows : 0;
        squares.matrices[i] = (ketla_matrix){.rows = order, .cols = order};
    }
    kt_place_matrices(lane, &squares, job->count, job->dtype, false);
    kt_random(lane, KETLA_RANDOM_NORMAL, 0, squares.store);
    int64_t count = 0;
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        if (bases[i].cols > 0 && bases[i].cols < bases[i].rows) {
            copies[count++] =
                (kt_block_copy){bases[i], kt_columns(squares.matrices[i], 0, bases[i].cols), NULL};
        }
    }
    kt_deliver(lane, copies, count);
    kt_matrix_job completion = {KT_BLOCK_QR, .wanted = {true}, job->dtype,
                                job->count,  squares.matrices, .options = job->options};
    ketla_report inner = {0};
    kt_hold_progress(lane, true);
    kt_factor_matrices(lane, &completion, &inner);
    kt_hold_progress(lane, false);
    *report = (ketla_report){.algorithm = report->algorithm, report->fell_back | inner.fell_back};
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        ketla_matrix *whole = &completion.factors[0].matrices[i];
        int64_t nullity = bases[i].rows - bases[i].cols;
        *whole = kt_columns(*whole, whole->cols - nullity, nullity);
        completion.factors[0].offsets[i] += whole->rows * (whole->rows - nullity);
        report->rank += nullity;
    }
    job->factors[0] = completion.factors[0];
}
