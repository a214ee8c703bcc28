#include "krylov/operator.h"

#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "krylov/orthogonalize.h"
#include "sparse/descriptor.h"
#include "sparse/forms.h"
#include "sparse/input.h"
#include "sparse/spmm.h"

enum { DEFAULT_STEPS = 10000, DEFAULT_STEPS_PER_ROW = 100 };

static bool check_kind(kt_lane *lane, const ketla_operator *a) {
    int kinds = (a->apply != NULL) + (a->dense != NULL) + (a->sparse != NULL);
    if (kinds != 1) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "a sets %d of apply, dense and sparse, and must set exactly one", kinds);
    } else if ((a->flags & ~(uint32_t)KETLA_OPERATOR_HERMITIAN) != 0 || a->reserved[0] != 0 ||
               a->reserved[1] != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "a has unknown flags, or reserved words that are not 0");
    }
    return kt_ok(lane);
}

static bool check_sparse(kt_lane *lane, const ketla_sparse *a, kt_operand first,
                         kt_operand second) {
    kt_sparse_operand list[] = {{"a", KT_INPUT, .sparse = a}, {0}, {0}};
    size_t count = 1;
    const kt_operand outputs[] = {first, second};
    for (int i = 0; i < 2; i++) {
        if (outputs[i].matrix != NULL) {
            list[count++] =
                (kt_sparse_operand){outputs[i].name, KT_OUTPUT, .dense = outputs[i].matrix};
        }
    }
    return kt_check_sparse_list(lane, list, count);
}

bool kt_read_operator(kt_lane *lane, const ketla_operator *a, kt_operand first, kt_operand second,
                      kt_operator *ours) {
    if (!kt_check_pointer(lane, "a", a) || !check_kind(lane, a)) {
        return false;
    }
    ketla_matrix shape = ketla_col_major(a->dtype, NULL, a->order, a->order);
    if (a->dense != NULL) {
        KT_CHECK_OPERANDS(lane, {"a", a->dense, KT_INPUT}, first, second);
        shape = *a->dense;
    } else if (a->sparse != NULL) {
        check_sparse(lane, a->sparse, first, second);
        shape = ketla_col_major(a->sparse->dtype, NULL, a->sparse->rows, a->sparse->cols);
    }
    *ours = (kt_operator){.given = *a};
    ours->given.order = shape.rows;
    ours->given.dtype = shape.dtype;
    return kt_check_range(lane, "the order of a", shape.rows, 0, INT64_MAX) &&
           kt_check_extents(lane, "a", shape.dtype, shape.rows, 1) &&
           kt_check_square(lane, "a", &shape);
}

void kt_stage_operator(kt_lane *lane, kt_operator *a) {
    if (a->given.dense != NULL) {
        a->dense = kt_as_blas_operand(lane, kt_stage_input(lane, *a->given.dense));
    } else if (a->given.sparse != NULL) {
        /* CSR alone gives the same bits each time on a device. */
        a->sparse = kt_sparse_input(lane, "a", *a->given.sparse);
        if (kt_ok(lane) && a->sparse.format != KETLA_CSR) {
            a->sparse = kt_sparse_rows(lane, a->sparse);
        }
    }
}

typedef struct application {
    const ketla_operator *a;
    ketla_matrix x, y;
} application;

static ketla_status run_callback(void *subject, ketla_context *context) {
    application *call = subject;
    return call->a->apply(call->a->user, context, &call->x, &call->y);
}

static ketla_matrix contiguous(ketla_matrix column) {
    column.col_stride = column.rows;
    return column;
}

void kt_apply_operator(kt_lane *lane, const kt_operator *a, ketla_matrix x, ketla_matrix y) {
    if (a->given.dense != NULL) {
        kt_multiply(lane, a->dense, x, y);
    } else if (a->given.sparse != NULL) {
        kt_spmm(lane, ketla_real(1), a->sparse, contiguous(x), ketla_real(0), contiguous(y));
    } else {
        application call = {&a->given, contiguous(x), contiguous(y)};
        kt_call_back(lane, "the operator's callback", run_callback, &call);
    }
}

void kt_refuse_operator(kt_lane *lane, const kt_operator *a, int64_t step) {
    if (a->given.apply != NULL) {
        kt_fail(lane, KETLA_ERROR_NONFINITE,
                "the operator's callback gave NaN or Inf, in application %" PRId64, step);
    } else if (a->given.dense != NULL) {
        kt_inspect(lane, "a", a->dense);
    } else if (!kt_is_finite(lane, ketla_sparse_values(a->sparse))) {
        kt_fail(lane, KETLA_ERROR_NONFINITE, "a has a non-finite entry");
    }
    kt_check_fits(lane, "a times a unit vector", a->given.dtype, INFINITY);
}

kt_length kt_apply_and_normalize(kt_lane *lane, const kt_operator *a, ketla_matrix x,
                                 ketla_matrix y, int64_t step) {
    kt_apply_operator(lane, a, x, y);
    kt_length length = kt_normalize(lane, y);
    if (isnan(length.mantissa)) {
        kt_refuse_operator(lane, a, step);
    }
    return length;
}

bool kt_check_time(kt_lane *lane, ketla_scalar t, ketla_dtype dtype) {
    if (!isfinite(t.re) || !isfinite(t.im)) {
        kt_fail(lane, KETLA_ERROR_NONFINITE, "t is NaN or Inf");
    }
    return kt_check_scalar(lane, "t", t, dtype);
}

/* One basis holds all the fixed steps. */
static bool settle_fixed_steps(kt_lane *lane, const kt_operator *a, int64_t least_steps,
                               ketla_krylov_options *options) {
    int64_t steps = options->fixed_steps;
    kt_check_range(lane, "fixed_steps", steps, least_steps, INT64_MAX);
    if (options->max_steps != 0) {
        kt_check_range(lane, "max_steps, beside fixed_steps,", options->max_steps, steps,
                       INT64_MAX);
    }
    if (options->basis != 0) {
        kt_check_range(lane, "basis, beside fixed_steps,", options->basis, steps, INT64_MAX);
    }
    options->max_steps = options->basis = kt_min(steps, a->given.order);
    return kt_ok(lane);
}

bool kt_settle_options(kt_lane *lane, const kt_operator *a, kt_krylov_needs needs,
                       ketla_krylov_options *options) {
    if (!(options->tolerance >= 0 && options->tolerance < 1)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "tolerance is %g, and must be at least 0 and below 1",
                options->tolerance);
    }
    if (options->reserved != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options has a reserved word that is not 0");
    }
    double epsilon = kt_epsilon(a->given.dtype);
    options->tolerance =
        options->tolerance > 0 ? fmax(options->tolerance, epsilon) : KT_DEFAULT_EPSILONS * epsilon;
    if (options->fixed_steps != 0) {
        return settle_fixed_steps(lane, a, needs.least_steps, options);
    }
    if (options->max_steps == 0) {
        options->max_steps =
            kt_size_sum(DEFAULT_STEPS, kt_size_product(DEFAULT_STEPS_PER_ROW, a->given.order));
    }
    kt_check_range(lane, "max_steps", options->max_steps, needs.least_steps, INT64_MAX);
    int64_t usable = kt_min(a->given.order, options->max_steps);
    int64_t basis = options->basis != 0 ? options->basis : needs.default_basis;
    options->basis = kt_min(basis, usable);
    return kt_check_range(lane, "basis", basis, kt_min(needs.least_basis, usable), INT64_MAX);
}
