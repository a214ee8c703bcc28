#include "dense/svd/problem.h"

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"

bool kt_read_svd_options(kt_lane *lane, const ketla_svd_options *given, bool truncated,
                         kt_svd_problem *problem) {
    ketla_svd_options *options = &problem->options;
    kt_read_struct(lane, "options", given, options, sizeof *options);
    kt_check_algorithm(lane, options->algorithm,
                       1U << KETLA_ALGORITHM_GRAM | 1U << KETLA_ALGORITHM_BIDIAGONAL |
                           1U << KETLA_ALGORITHM_RAGGED |
                           (uint32_t)truncated << KETLA_ALGORITHM_RANDOMIZED |
                           (uint32_t)truncated << KETLA_ALGORITHM_SUBSPACE);
    kt_check_range(lane, "power_iterations", options->power_iterations, -1, INT64_MAX);
    kt_check_range(lane, "oversampling", options->oversampling, -1, INT64_MAX);
    if (options->algorithm == KETLA_ALGORITHM_RANDOMIZED &&
        (problem->rule.max_rank == 0 || problem->rule.spectrum != NULL)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the randomized algorithm needs max_rank, and cannot give the whole spectrum");
    }
    return kt_ok(lane);
}

ketla_matrix kt_load_tall(kt_lane *lane, const kt_svd_problem *problem, ketla_dtype dtype,
                          double *scale) {
    ketla_matrix a = problem->a;
    ketla_matrix tall = kt_scratch(lane, dtype, kt_max(a.rows, a.cols), kt_min(a.rows, a.cols));
    ketla_matrix as_given = a.rows < a.cols ? ketla_adjoint(tall) : tall;
    kt_load(lane, a, as_given);
    *scale = kt_scale_safely(lane, "a", as_given);
    return tall;
}
