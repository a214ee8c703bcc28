/* The checks that the derivatives of factorisations share, and the loop over a batch. */
#include "derivatives/job.h"

#include <math.h>

#include "dense/ragged/checks.h"

const char *kt_factor_name(const kt_derivative_job *job, int factor) {
    static const char *const names[][KT_FACTORS] = {
        {"u", "vh", "s"}, {"v", NULL, "w"}, {"q", "r"}, {"l", "q"}};
    return names[job->kind][factor];
}

const char *kt_change_name(const kt_derivative_job *job, int factor) {
    static const char *const tangents[][KT_FACTORS] = {
        {"du", "dvh", "ds"}, {"dv", NULL, "dw"}, {"dq", "dr"}, {"dl", "dq"}};
    static const char *const cotangents[][KT_FACTORS] = {{"u_bar", "vh_bar", "s_bar"},
                                                         {"v_bar", NULL, "w_bar"},
                                                         {"q_bar", "r_bar"},
                                                         {"l_bar", "q_bar"}};
    return (job->forward ? tangents : cotangents)[job->kind][factor];
}

static bool check_share(kt_lane *lane, const char *name, double share) {
    if (!(share >= 0 && share <= 1)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is %g, and must be from 0 to 1", name, share);
    }
    return kt_ok(lane);
}

bool kt_read_derivative_options(kt_lane *lane, const ketla_derivative_options *given,
                                ketla_derivative_options *options) {
    return kt_read_struct(lane, "options", given, options, sizeof *options) &&
           kt_check_algorithm(lane, options->algorithm, 1U << KETLA_ALGORITHM_SUBSPACE) &&
           kt_check_range(lane, "triangle", options->triangle, KETLA_LOWER, KETLA_UPPER) &&
           check_share(lane, "broadening", options->broadening) &&
           check_share(lane, "degeneracy", options->degeneracy) &&
           check_share(lane, "gauge_tolerance", options->gauge_tolerance);
}

double kt_degeneracy_of(const ketla_derivative_options *options, ketla_dtype dtype,
                        int64_t extent) {
    return options->degeneracy > 0 ? options->degeneracy
                                   : (12 + sqrt((double)extent)) * kt_epsilon(dtype);
}

double kt_gauge_tolerance_of(const ketla_derivative_options *options, ketla_dtype dtype) {
    return options->gauge_tolerance > 0 ? options->gauge_tolerance : sqrt(kt_epsilon(dtype));
}

static bool is_spectral(const kt_derivative_job *job) {
    return job->kind == KT_OF_SVD || job->kind == KT_OF_EIGH;
}

static bool check_descriptors(kt_lane *lane, const kt_derivative_job *job) {
    kt_operand operands[2 * KT_FACTORS + 2];
    int count = 0;
    if (is_spectral(job)) {
        operands[count++] = (kt_operand){"a", job->a, KT_INPUT};
    }
    for (int k = 0; k < KT_FACTORS && kt_ok(lane); k++) {
        if (kt_factor_name(job, k) != NULL) {
            operands[count++] = (kt_operand){kt_factor_name(job, k), job->factors[k], KT_INPUT};
            operands[count++] = (kt_operand){kt_change_name(job, k), job->changes[k],
                                             job->forward ? KT_OPTIONAL_OUTPUT : KT_OPTIONAL_INPUT};
        }
    }
    operands[count++] = (kt_operand){kt_a_change_name(job), job->a_change,
                                     job->forward ? KT_OPTIONAL_INPUT : KT_OPTIONAL_OUTPUT};
    if (!job->is_batch) {
        return kt_check_operand_list(lane, operands, (size_t)count);
    }
    kt_operand_array arrays[2 * KT_FACTORS + 2];
    for (int i = 0; i < count; i++) {
        const kt_operand *operand = &operands[i];
        if (operand->role == KT_INPUT) {
            kt_check_list(lane, operand->name, operand->matrix, job->count);
        }
        arrays[i] =
            kt_blocks_of(operand->name, operand->matrix, job->count, kt_is_output(operand->role));
    }
    return kt_ok(lane) && kt_check_arrays(lane, arrays, count);
}

static void check_factor(kt_lane *lane, const kt_derivative_job *job, int64_t i, int factor,
                         ketla_matrix like) {
    const char *names[] = {kt_factor_name(job, factor), kt_change_name(job, factor)};
    const ketla_matrix *given[] = {kt_block_at(job->factors[factor], i),
                                   kt_block_at(job->changes[factor], i)};
    for (int k = 0; k < 2; k++) {
        if (factor == KT_VALUES) {
            kt_check_vector(lane, names[k], given[k], like.dtype, like.rows);
        } else {
            kt_check_matrix(lane, names[k], given[k], like.dtype, like.rows, like.cols);
        }
    }
}

static void check_block(kt_lane *lane, const kt_derivative_job *job, int64_t i) {
    const ketla_matrix *left = &job->factors[KT_LEFT_FACTOR][i];
    ketla_dtype dtype = is_spectral(job) ? job->a->dtype : job->factors[KT_LEFT_FACTOR]->dtype;
    int64_t rows = is_spectral(job) ? job->a[i].rows : left->rows;
    int64_t cols = is_spectral(job) ? job->a[i].cols : job->factors[KT_RIGHT_FACTOR][i].cols;
    int64_t inner = kt_min(rows, cols);
    if (left->cols > inner && !(is_spectral(job) && job->options.padded != 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has %" PRId64 " columns, but the thin factor of a " KT_SHAPE
                " matrix has at most %" PRId64,
                kt_factor_name(job, KT_LEFT_FACTOR), left->cols, rows, cols, inner);
    }
    inner = is_spectral(job) ? left->cols : inner;
    kt_check_matrix(lane, "a", kt_block_at(job->a, i), dtype, rows, cols);
    if (job->kind == KT_OF_EIGH) {
        kt_check_square(lane, "a", &job->a[i]);
    }
    check_factor(lane, job, i, KT_LEFT_FACTOR, ketla_col_major(dtype, NULL, rows, inner));
    check_factor(lane, job, i, KT_RIGHT_FACTOR, ketla_col_major(dtype, NULL, inner, cols));
    check_factor(lane, job, i, KT_VALUES, ketla_vector(ketla_dtype_real(dtype), NULL, inner));
    kt_check_matrix(lane, kt_a_change_name(job), kt_block_at(job->a_change, i), dtype, rows, cols);
}

void kt_differentiate(kt_lane *lane, const kt_derivative_job *job, ketla_report *report) {
    if (job->kind == KT_OF_EIGH) {
        kt_check_range(lane, "absorb", job->rule.absorb, 0, 0);
    }
    check_descriptors(lane, job);
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        check_block(lane, job, i);
        if (job->is_batch) {
            kt_blame(lane, "block", i);
        }
    }
    report->algorithm = KETLA_ALGORITHM_VENDOR;
    int64_t together = job->rule.size > 0 ? job->count : 1;
    for (int64_t i = 0;
         i < job->count && kt_progress(lane, "derivative", (double)i / (double)job->count);
         i += together) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_hold_progress(lane, true);
        if (is_spectral(job)) {
            kt_differentiate_spectra(lane, job, i, together, report);
        } else {
            kt_differentiate_qr(lane, job, i);
        }
        kt_hold_progress(lane, false);
        kt_scratch_release(lane, mark);
    }
    kt_progress(lane, "derivative", 1.0);
}
