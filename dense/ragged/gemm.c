/* C_t = beta C_t + the sum of alpha_i A_i B_i over the products i whose target is t. A call has
 * these stages:
 *
 *   group_products      sorts the products by target
 *   stage_operands      uploads the operands that are on the host, packed together
 *   multiply_small      hands all small sums to the ragged kernel in one call
 *   multiply_by_blas    meanwhile adds up each other sum by GEMMs (schedule.c)
 *   kt_download_packed  brings back the outputs that are on the host */
#include "dense/ragged/gemm.h"

#include "core/call.h"
#include "core/long_sums.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/packing.h"
#include "dense/ragged/checks.h"
#include "dense/ragged/schedule.h"

/* On the host, a pass over an output costs as much as a product of this inner length. */
static const double inner_of_a_pass = 16;

typedef struct gemm_job {
    ketla_ragged_product *products; /* those that add anything, by target */
    kt_block_sum *sums;
    int64_t product_count, count;
    ketla_scalar beta;
    kt_block_sum *small; /* the sums that the ragged kernel takes */
    int64_t small_count;
    ketla_matrix *results;   /* where BLAS writes each other sum, or its transpose */
    ketla_matrix **unsuited; /* the factors that BLAS cannot take as they are */
    int64_t unsuited_count;
} gemm_job;

static bool check_product(kt_lane *lane, const ketla_ragged_product *product, int64_t count,
                          const ketla_matrix *c) {
    if (!kt_check_range(lane, "reserved", product->reserved, 0, 0) ||
        !kt_check_range(lane, "target", product->target, 0, count - 1) || c == NULL) {
        return false;
    }
    const ketla_matrix *target = &c[product->target];
    return kt_check_matrix(lane, "a", &product->a, target->dtype, target->rows, product->a.cols) &&
           kt_check_matrix(lane, "b", &product->b, target->dtype, product->a.cols, target->cols) &&
           kt_check_scalar(lane, "alpha", product->alpha, target->dtype);
}

static bool check_call(kt_lane *lane, int64_t product_count, const ketla_ragged_product *products,
                       ketla_scalar beta, int64_t count, const ketla_matrix *c) {
    if (!kt_check_range(lane, "product_count", product_count, 0, INT64_MAX) ||
        !kt_check_list(lane, "products", products, product_count) ||
        !kt_check_list(lane, "c", c, count) ||
        !kt_check_range(lane, "count", count, product_count > 0, INT64_MAX)) {
        return false;
    }
    const kt_operand_array arrays[] = {{"product", "a", products != NULL ? &products->a : NULL,
                                        product_count, sizeof *products, false},
                                       {"product", "b", products != NULL ? &products->b : NULL,
                                        product_count, sizeof *products, false},
                                       kt_blocks_of("c", c, count, true)};
    kt_check_arrays(lane, arrays, sizeof arrays / sizeof *arrays);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        if (!kt_check_matrix(lane, "c", &c[i], c[0].dtype, c[i].rows, c[i].cols)) {
            kt_blame(lane, "block", i);
        }
    }
    for (int64_t i = 0; i < product_count && products != NULL && kt_ok(lane); i++) {
        if (!check_product(lane, &products[i], count, c)) {
            kt_blame(lane, "product", i);
        }
    }
    return kt_ok(lane) && count > 0 && kt_check_scalar(lane, "beta", beta, c[0].dtype);
}

static bool adds_anything(const ketla_ragged_product *product) {
    return !kt_is_empty(product->a) && !kt_is_empty(product->b) && !kt_is_zero(product->alpha);
}

/* This is a counting sort, which keeps each target's products in their order. */
static void group_products(const ketla_ragged_product *products, int64_t count,
                           const ketla_matrix *c, gemm_job *job) {
    for (int64_t t = 0; t < job->count; t++) {
        job->sums[t] = (kt_block_sum){c[t], 0, 0};
    }
    for (int64_t i = 0; i < count; i++) {
        job->sums[products[i].target].end += adds_anything(&products[i]);
    }
    for (int64_t t = 0; t < job->count; t++) {
        int64_t length = job->sums[t].end;
        job->sums[t].first = job->sums[t].end = job->product_count;
        job->product_count += length;
    }
    for (int64_t i = 0; i < count; i++) {
        if (adds_anything(&products[i])) {
            job->products[job->sums[products[i].target].end++] = products[i];
        }
    }
}

/* Brings all operands into the backend's memory, and returns the packing of the outputs. */
static kt_packing stage_operands(kt_lane *lane, const gemm_job *job) {
    int64_t inputs = 2 * job->product_count;
    ketla_matrix **views = kt_host_scratch(lane, inputs + job->count, sizeof(ketla_matrix *));
    if (views == NULL) {
        return (kt_packing){0};
    }
    for (int64_t i = 0; i < inputs + job->count; i++) {
        views[i] = i >= inputs  ? &job->sums[i - inputs].c
                   : i % 2 == 0 ? &job->products[i / 2].a
                                : &job->products[i / 2].b;
    }
    kt_packing factors = kt_pack(lane, views, inputs);
    kt_packing outputs = kt_pack(lane, views + inputs, job->count);
    kt_upload_packed(lane, &factors);
    if (!kt_is_zero(job->beta)) {
        kt_upload_packed(lane, &outputs);
    }
    return outputs;
}

static void prepare_for_blas(kt_lane *lane, gemm_job *job, int64_t target) {
    const kt_block_sum *sum = &job->sums[target];
    bool transposed = !kt_has_dense_columns(sum->c);
    job->results[target] = kt_make_ready(lane, transposed ? ketla_transpose(sum->c) : sum->c);
    for (int64_t i = sum->first; i < sum->end; i++) {
        ketla_ragged_product given = job->products[i];
        ketla_matrix *factors[] = {&job->products[i].a, &job->products[i].b};
        *factors[0] = transposed ? ketla_transpose(given.b) : given.a;
        *factors[1] = transposed ? ketla_transpose(given.a) : given.b;
        for (int k = 0; k < 2; k++) {
            if (!kt_suits_blas(*factors[k])) {
                job->unsuited[job->unsuited_count++] = factors[k];
            }
        }
    }
}

/* A factor that several products share is copied once, before any output is written. */
static void copy_unsuited(kt_lane *lane, gemm_job *job) {
    kt_twins twins = kt_set_twins_aside(lane, job->unsuited, &job->unsuited_count);
    for (int64_t i = 0; i < job->unsuited_count; i++) {
        *job->unsuited[i] = kt_make_ready(lane, *job->unsuited[i]);
    }
    kt_update_twins(twins);
}

static void add_product(kt_lane *lane, const void *products, int64_t number, ketla_scalar beta,
                        kt_stack c) {
    const ketla_ragged_product *product = (const ketla_ragged_product *)products + number;
    kt_gemm(lane, product->alpha, product->a, product->b, beta, c.first);
}

static void multiply_by_blas(kt_lane *lane, void *argument, int64_t target) {
    const gemm_job *job = argument;
    const kt_block_sum *sum = &job->sums[target];
    ketla_matrix result = job->results[target];
    if (sum->first == sum->end) {
        kt_axpby(lane, ketla_real(0), result, job->beta, result);
    } else {
        kt_add_terms(lane, add_product, job->products + sum->first, sum->end - sum->first,
                     job->beta, kt_stack_of_one(result));
    }
    kt_store(lane, kt_has_dense_columns(sum->c) ? result : ketla_transpose(result), sum->c);
}

static void multiply_small(kt_lane *lane, void *argument) {
    const gemm_job *job = argument;
    KT_CALL_SLOT(lane, job->small_count > 0,
                 kt_ragged_slots(lane)->multiply(lane, job->products, job->product_count, job->beta,
                                                 job->small, job->small_count));
}

static void multiply(kt_lane *lane, gemm_job *job) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    bool has_slot = kt_ragged_slots(lane) != NULL && kt_ragged_slots(lane)->multiply != NULL;
    job->small = kt_host_scratch(lane, has_slot ? job->count : 0, sizeof *job->small);
    job->results = kt_host_scratch(lane, job->count, sizeof *job->results);
    job->unsuited = kt_host_scratch(lane, 2 * job->product_count, sizeof(ketla_matrix *));
    kt_schedule schedule = {multiply_by_blas,
                            multiply_small,
                            job,
                            kt_host_scratch(lane, job->count, sizeof(kt_piece)),
                            0,
                            .is_light = true};
    for (int64_t t = 0; t < job->count && kt_ok(lane); t++) {
        const kt_block_sum *sum = &job->sums[t];
        double inner = 1;
        for (int64_t i = sum->first; i < sum->end; i++) {
            inner += (double)job->products[i].a.cols;
        }
        double entries = (double)sum->c.rows * (double)sum->c.cols;
        double terms = (double)kt_max(1, sum->end - sum->first);
        if (entries > 0 && has_slot &&
            entries * inner < (double)tuning->ragged_blas_min_work * terms &&
            inner < (double)tuning->ragged_blas_min_inner * terms) {
            job->small[job->small_count++] = *sum;
        } else if (entries > 0) {
            prepare_for_blas(lane, job, t);
            /* A multiplication here costs a small part of one in a factorisation. */
            schedule.pieces[schedule.count++] =
                (kt_piece){t, entries * (inner + inner_of_a_pass * terms) / 16, 0};
        }
    }
    copy_unsuited(lane, job);
    kt_run_schedule(lane, &schedule);
}

void kt_ragged_gemm(kt_lane *lane, int64_t product_count, const ketla_ragged_product *products,
                    ketla_scalar beta, int64_t count, const ketla_matrix *c) {
    kt_mark mark = kt_scratch_mark(lane);
    gemm_job job = {kt_host_scratch(lane, product_count, sizeof *job.products),
                    kt_host_scratch(lane, count, sizeof *job.sums), 0, count, .beta = beta};
    if (kt_ok(lane)) {
        group_products(products, product_count, c, &job);
        kt_packing outputs = stage_operands(lane, &job);
        multiply(lane, &job);
        kt_download_packed(lane, &outputs);
    }
    kt_scratch_release(lane, mark);
}

ketla_status ketla_ragged_gemm(ketla_context *context, int64_t product_count,
                               const ketla_ragged_product *products, ketla_scalar beta,
                               int64_t count, const ketla_matrix *c) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_call(lane, product_count, products, beta, count, c)) {
        kt_ragged_gemm(lane, product_count, products, beta, count, c);
    }
    return kt_call_end(lane);
}
