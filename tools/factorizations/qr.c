#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/factorizations/trial.h"

enum { Q, R };

static ketla_status run(ketla_context *context, const options *call, const operand *a,
                        const ketla_matrix *factors, ketla_report *report) {
    ketla_qr_options settings = KETLA_QR_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    return ketla_qr(context, &a->dense, &factors[Q], &factors[R], &settings, report);
}

static ketla_matrix values(const ketla_matrix *factors) {
    return ketla_diagonal(factors[R]);
}

/* A - Q R. */
static ketla_status subtract(ketla_context *context, const operand *a, const ketla_matrix *factors,
                             ketla_matrix *difference) {
    ketla_status status = clone_matrix(context, &a->dense, difference);
    if (status != KETLA_OK) {
        return status;
    }
    return ketla_gemm(context, ketla_real(-1), &factors[Q], &factors[R], ketla_real(1), difference);
}

/* After a column that depends on those before it, two right answers can have quite different
 * diagonals. So the difference has no bound, and the residual and orthogonality decide. */
static agreement compare(const options *call, const outcome *first, const outcome *second) {
    (void)call;
    return (agreement){largest_difference(first->values, second->values, first->report.rank),
                       INFINITY, NULL};
}

const factorization qr_factorization = {
    .factor_count = 2,
    .factors = {[Q] = {"q", FACTOR_COLUMNS, true}, [R] = {"r", FACTOR_ROWS, false}},
    .norm = KETLA_NORM_ONE,
    .run = run,
    .values = values,
    .subtract = subtract,
    .compare = compare,
};
