#include "tests/dense/calls.h"

enum { M = CALL_ROWS, N = CALL_COLS, K = 5 };

enum {
    PLAIN = 1 << KETLA_ALGORITHM_AUTO | 1 << KETLA_ALGORITHM_VENDOR,
    HOUSEHOLDER = 1 << KETLA_ALGORITHM_HOUSEHOLDER,
    CHOLESKY = 1 << KETLA_ALGORITHM_CHOLESKY,
    SMALL = 1 << KETLA_ALGORITHM_RAGGED,
    EXACT_SVD = 1 << KETLA_ALGORITHM_GRAM | 1 << KETLA_ALGORITHM_BIDIAGONAL | SMALL,
    RANDOMIZED = 1 << KETLA_ALGORITHM_RANDOMIZED,
    OWN_EIGH = 1 << KETLA_ALGORITHM_ONE_STAGE | 1 << KETLA_ALGORITHM_TWO_STAGE | SMALL,
    ALGORITHM_COUNT = KETLA_ALGORITHM_ONE_STAGE + 1
};

static const ketla_truncation KEEP_K = {sizeof KEEP_K, .max_rank = K};

#define TWO(c) (c)->operands[0], (c)->operands[1]
#define THREE(c) TWO(c), (c)->operands[2]
#define OPTIONS_AND_REPORT(c) (const void *)&(c)->options, &(c)->report.fields

static ketla_status run_copy(ketla_context *context, call *c) {
    return ketla_copy(context, TWO(c));
}

static ketla_status run_fill(ketla_context *context, call *c) {
    return ketla_fill(context, ketla_real(3), c->operands[0]);
}

static ketla_status run_random(ketla_context *context, call *c) {
    return ketla_random(context, KETLA_RANDOM_NORMAL, 5, c->operands[0]);
}

static ketla_status run_axpby(ketla_context *context, call *c) {
    return ketla_axpby(context, ketla_real(2), c->operands[0], ketla_real(-1), c->operands[1]);
}

static ketla_status run_scale_diagonal(ketla_context *context, call *c) {
    return ketla_scale_diagonal(context, THREE(c));
}

static ketla_status run_dot(ketla_context *context, call *c) {
    return ketla_dot(context, TWO(c), &c->scalar);
}

static ketla_status run_norm(ketla_context *context, call *c) {
    return ketla_norm(context, KETLA_NORM_FROBENIUS, c->operands[0], &c->scalar.re);
}

static ketla_status run_gemm(ketla_context *context, call *c) {
    return ketla_gemm(context, ketla_real(2), TWO(c), ketla_real(0), c->operands[2]);
}

static ketla_status run_qr(ketla_context *context, call *c) {
    return ketla_qr(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_lq(ketla_context *context, call *c) {
    return ketla_lq(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_svd(ketla_context *context, call *c) {
    return ketla_svd(context, THREE(c), c->operands[3], OPTIONS_AND_REPORT(c));
}

static ketla_status run_svd_values(ketla_context *context, call *c) {
    return ketla_svd(context, c->operands[0], NULL, c->operands[1], NULL, OPTIONS_AND_REPORT(c));
}

static ketla_status run_svd_truncated(ketla_context *context, call *c) {
    return ketla_svd_truncated(context, c->operands[0], &KEEP_K, c->operands[1], c->operands[2],
                               c->operands[3], OPTIONS_AND_REPORT(c));
}

static ketla_status run_polar(ketla_context *context, call *c) {
    return ketla_polar(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_eigh(ketla_context *context, call *c) {
    return ketla_eigh(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_eigh_truncated(ketla_context *context, call *c) {
    return ketla_eigh_truncated(context, c->operands[0], &KEEP_K, c->operands[1], c->operands[2],
                                OPTIONS_AND_REPORT(c));
}

static ketla_status run_eigh_generalized(ketla_context *context, call *c) {
    return ketla_eigh_generalized(context, THREE(c), c->operands[3], OPTIONS_AND_REPORT(c));
}

static ketla_status run_eig(ketla_context *context, call *c) {
    return ketla_eig(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_cholesky(ketla_context *context, call *c) {
    return ketla_cholesky(context, TWO(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_solve_triangular(ketla_context *context, call *c) {
    return ketla_solve_triangular(context, THREE(c), (const void *)&c->options);
}

static ketla_status run_solve(ketla_context *context, call *c) {
    return ketla_solve(context, THREE(c), OPTIONS_AND_REPORT(c));
}

static ketla_status run_det(ketla_context *context, call *c) {
    return ketla_det(context, c->operands[0], &c->scalar);
}

static ketla_status run_slogdet(ketla_context *context, call *c) {
    ketla_scalar sign;
    return ketla_slogdet(context, c->operands[0], &sign, &c->scalar.re);
}

/* clang-format off */
#define IN(name, rows, cols) {name, GENERAL_INPUT, rows, cols, NULL}
#define DEFINITE(name) {name, DEFINITE_INPUT, N, N, NULL}
#define IN_OUT(name) {name, UPDATED, M, N, NULL}
#define OUT(name, rows, cols) {name, RESULT, rows, cols, NULL}
#define REAL_OUT(name, length) {name, RESULT, length, 1, ketla_dtype_real}
#define COMPLEX_OUT(name, cols) {name, RESULT, N, cols, ketla_dtype_complex}

static const operation operations[] = {
    {"copy", run_copy, {IN("source", M, N), OUT("target", M, N)}, 0, 0},
    {"fill", run_fill, {OUT("a", M, N)}, 0, 0},
    {"random", run_random, {OUT("a", M, N)}, 0, 0},
    {"axpby", run_axpby, {IN("x", M, N), IN_OUT("y")}, 0, 0},
    {"scale_diagonal", run_scale_diagonal, {IN("left", M, 1), IN("right", N, 1), IN_OUT("a")}, 0, 0},
    {"dot", run_dot, {IN("x", M, N), IN("y", M, N)}, 0, 0},
    {"norm", run_norm, {IN("a", M, N)}, 0, 0},
    {"gemm", run_gemm, {IN("a", M, N), IN("b", N, K), OUT("c", M, K)}, 0, 0},
    {"qr", run_qr, {IN("a", M, N), OUT("q", M, N), OUT("r", N, N)},
     sizeof(ketla_qr_options), PLAIN | HOUSEHOLDER | CHOLESKY | SMALL},
    {"lq", run_lq, {IN("a", N, M), OUT("l", N, N), OUT("q", N, M)},
     sizeof(ketla_qr_options), PLAIN | HOUSEHOLDER | CHOLESKY | SMALL},
    {"svd", run_svd, {IN("a", M, N), OUT("u", M, N), REAL_OUT("s", N), OUT("vh", N, N)},
     sizeof(ketla_svd_options), PLAIN | EXACT_SVD},
    {"svd", run_svd_values, {IN("a", N, M), REAL_OUT("s", N)},
     sizeof(ketla_svd_options), PLAIN | EXACT_SVD},
    {"svd_truncated", run_svd_truncated,
     {IN("a", N, M), OUT("u", N, K), REAL_OUT("s", K), OUT("vh", K, M)},
     sizeof(ketla_svd_options), PLAIN | EXACT_SVD | RANDOMIZED},
    {"polar", run_polar, {IN("a", M, N), OUT("u", M, N), OUT("p", N, N)},
     sizeof(ketla_svd_options), PLAIN | EXACT_SVD},
    {"eigh", run_eigh, {DEFINITE("a"), REAL_OUT("w", N), OUT("v", N, N)},
     sizeof(ketla_eigh_options), PLAIN | OWN_EIGH},
    {"eigh_truncated", run_eigh_truncated, {DEFINITE("a"), REAL_OUT("w", K), OUT("v", N, K)},
     sizeof(ketla_eigh_options), PLAIN | OWN_EIGH},
    {"eigh_generalized", run_eigh_generalized,
     {DEFINITE("a"), DEFINITE("b"), REAL_OUT("w", N), OUT("v", N, N)},
     sizeof(ketla_eigh_options), PLAIN | OWN_EIGH},
    {"eig", run_eig, {IN("a", N, N), COMPLEX_OUT("w", 1), COMPLEX_OUT("v", N)},
     sizeof(ketla_eig_options), PLAIN},
    {"cholesky", run_cholesky, {DEFINITE("a"), OUT("factor", N, N)},
     sizeof(ketla_cholesky_options), PLAIN},
    {"solve_triangular", run_solve_triangular, {DEFINITE("a"), IN("b", N, K), OUT("x", N, K)},
     sizeof(ketla_solve_triangular_options), 0},
    {"solve", run_solve, {DEFINITE("a"), IN("b", N, K), OUT("x", N, K)},
     sizeof(ketla_solve_options), PLAIN | HOUSEHOLDER},
    {"det", run_det, {IN("a", N, N)}, 0, 0},
    {"slogdet", run_slogdet, {IN("a", N, N)}, 0, 0},
};
/* clang-format on */

static const ketla_matrix *make_operand(const parameter *of, setting at, double last) {
    if (of->role == RESULT) {
        return output(of->type != NULL ? with_type(at, of->type(at.dtype)) : at, of->rows,
                      of->cols);
    }
    if (of->role == DEFINITE_INPUT) {
        return input(at, sample_definite(at.dtype, of->rows));
    }
    if (of->role == UPDATED) {
        return input_output(at, host_constant(of->rows, of->cols, 0.25));
    }
    host_matrix sigma = graded_values(smaller(of->rows, of->cols), last);
    return input(at, sample_with_singular_values(at.dtype, of->rows, of->cols, sigma));
}

static bool advance(call *self, setting at, double last, bool with_basic) {
    if (self->step > 0) {
        end_case();
    }
    for (int step = self->step; step < COUNT_OF(operations) * ALGORITHM_COUNT; step++) {
        const operation *of = &operations[step / ALGORITHM_COUNT];
        ketla_algorithm algorithm = step % ALGORITHM_COUNT;
        if (((of->algorithms | 1U) >> algorithm & 1U) == 0 || (!with_basic && !of->options_size)) {
            continue;
        }
        begin_case("%s of %dx%d by %s", of->name, (int)of->parameters[0].rows,
                   (int)of->parameters[0].cols, ketla_algorithm_name(algorithm));
        memset(self, 0, sizeof *self);
        self->of = of;
        self->step = step + 1;
        self->options.head.size = of->options_size;
        self->options.head.algorithm = algorithm;
        self->report.fields.size = sizeof(ketla_report);
        for (int i = 0; i < MAX_OPERANDS && of->parameters[i].name != NULL; i++) {
            self->operands[self->operand_count++] = make_operand(&of->parameters[i], at, last);
        }
        return true;
    }
    return false;
}

bool each_call(call *self, setting at, double last) {
    return advance(self, at, last, true);
}

bool each_factorisation(call *self, setting at, double last) {
    return advance(self, at, last, false);
}

call repeat_of(const call *original, setting at) {
    call repeat = *original;
    repeat.scalar = ketla_real(0);
    for (int i = 0; i < repeat.operand_count; i++) {
        const parameter *of = &repeat.of->parameters[i];
        repeat.operands[i] = of->role == UPDATED || of->role == RESULT
                                 ? make_operand(of, at, 1)
                                 : input(at, fetch(original->operands[i]));
    }
    return repeat;
}

ketla_status run_call(call *self) {
    return self->of->run(suite_context(), self);
}

void check_same_results(const call *actual, const call *expected, double tolerance) {
    for (int i = 0; i < actual->operand_count; i++) {
        const parameter *of = &actual->of->parameters[i];
        if (of->role == UPDATED || of->role == RESULT) {
            host_matrix wanted = fetch(expected->operands[i]);
            check_close(of->name, fetch(actual->operands[i]), wanted,
                        tolerance * host_norm_max(wanted));
        }
    }
    double complex wanted = complex_of(expected->scalar.re, expected->scalar.im);
    double complex found = complex_of(actual->scalar.re, actual->scalar.im);
    /* The logarithm of a zero determinant is infinite, and has no difference. */
    if (found != wanted) {
        CHECK_BOUND("the result's difference", cabs(found - wanted),
                    isfinite(cabs(wanted)) ? tolerance * cabs(wanted) : 0);
    }
}
