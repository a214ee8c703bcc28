#include "tests/derivatives/rules.h"

#include <math.h>

typedef struct operands {
    const ketla_matrix *of[PARTS];
} operands;

static ketla_dtype widened(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? KETLA_C128 : KETLA_F64;
}

problem problem_of(operation what, host_matrix a) {
    return (problem){what, a, .options = KETLA_DERIVATIVE_OPTIONS_INIT,
                     .report = KETLA_REPORT_INIT};
}

problem truncated(operation what, host_matrix a, int64_t rank, ketla_absorb absorb) {
    problem p = problem_of(what, a);
    p.rule =
        (ketla_truncation){sizeof p.rule, rank, .absorb = absorb, .by = KETLA_TRUNCATE_BY_MODULUS};
    return p;
}

static const ketla_truncation *rule_of(const problem *p) {
    return p->rule.size > 0 ? &p->rule : NULL;
}

static operands place(setting at, parts values, bool as_outputs) {
    operands placed = {0};
    for (int k = 0; k < PARTS; k++) {
        host_matrix part = values.of[k];
        setting own = k == VALUES ? with_real_type(at) : at;
        if (part.data != NULL) {
            placed.of[k] = as_outputs ? output(own, part.rows, part.cols) : input(own, part);
        }
    }
    return placed;
}

static parts fetch_all(operands placed) {
    parts values = {0};
    for (int k = 0; k < PARTS; k++) {
        values.of[k] = placed.of[k] != NULL ? fetch(placed.of[k]) : values.of[k];
    }
    return values;
}

static parts shapes_of(const problem *p) {
    int64_t m = p->a.rows;
    int64_t n = p->a.cols;
    int64_t k = p->rule.size > 0 ? p->rule.max_rank : p->count > 0 ? p->count : smaller(m, n);
    switch (p->what) {
    case SVD:
        return (parts){{host_zeros(m, k), host_zeros(k, n), host_zeros(k, 1)}};
    case EIGH:
        return (parts){{[LEFT] = host_zeros(m, k), [VALUES] = host_zeros(k, 1)}};
    case QR:
    case LQ:
        return (parts){{host_zeros(m, k), host_zeros(k, n)}};
    case POLAR:
        return (parts){{host_zeros(m, n), host_zeros(n, n)}};
    case SOLVE:
    case TRIANGULAR_SOLVE:
        return (parts){{host_zeros(m, n - m)}};
    default:
        return (parts){{host_zeros(m, n)}};
    }
}

/* The two parts of a solve's input. */
typedef struct linear_system {
    ketla_matrix a, b;
} linear_system;

static linear_system system_of(const ketla_matrix *both) {
    int64_t order = both->rows;
    return (linear_system){ketla_block(*both, 0, 0, order, order),
                           ketla_block(*both, 0, order, order, both->cols - order)};
}

static ketla_status call_other(const problem *p, const ketla_matrix *a, operands y) {
    ketla_context *c = suite_context();
    linear_system s = system_of(a);
    ketla_solve_triangular_options triangular = {sizeof triangular, p->options.triangle,
                                                 p->options.unit_diagonal};
    ketla_cholesky_options cholesky = {sizeof cholesky, .triangle = p->options.triangle};
    switch (p->what) {
    case QR:
    case LQ:
        return (p->what == QR ? ketla_qr : ketla_lq)(c, a, y.of[LEFT], y.of[RIGHT], NULL, NULL);
    case POLAR:
        return ketla_polar(c, a, y.of[LEFT], y.of[RIGHT], NULL, NULL);
    case SOLVE:
        return ketla_solve(c, &s.a, &s.b, y.of[LEFT], NULL, NULL);
    case TRIANGULAR_SOLVE:
        return ketla_solve_triangular(c, &s.a, &s.b, y.of[LEFT], &triangular);
    case CHOLESKY:
        return ketla_cholesky(c, a, y.of[LEFT], &cholesky, NULL);
    default:
        return ketla_expm(c, p->t, a, y.of[LEFT], NULL);
    }
}

parts evaluate(setting at, const problem *p) {
    ketla_context *c = suite_context();
    const ketla_matrix *a = input(at, p->a);
    operands y = place(at, shapes_of(p), true);
    ketla_eigh_options subset = {sizeof subset, .triangle = p->options.triangle,
                                 .subset = p->count > 0, .index_begin = p->first,
                                 .index_end = p->first + p->count};
    switch (p->what) {
    case SVD:
        REQUIRE_OK(ketla_svd_truncated(c, a, rule_of(p), y.of[LEFT], y.of[VALUES], y.of[RIGHT],
                                       NULL, NULL));
        break;
    case EIGH:
        REQUIRE_OK(rule_of(p) != NULL ? ketla_eigh_truncated(c, a, &p->rule, y.of[VALUES],
                                                             y.of[LEFT], &subset, NULL)
                                      : ketla_eigh(c, a, y.of[VALUES], y.of[LEFT], &subset, NULL));
        break;
    default:
        REQUIRE_OK(call_other(p, a, y));
    }
    return fetch_all(y);
}

static void announce(const problem *p) {
    if (p->before_call != NULL) {
        p->before_call(p->subject);
    }
}

static ketla_status call_pushforward(problem *p, const ketla_matrix *a, operands y,
                                     const ketla_matrix *da, operands dy) {
    ketla_context *c = suite_context();
    announce(p);
    linear_system s = system_of(a);
    linear_system ds = system_of(da);
    switch (p->what) {
    case QR:
    case LQ:
        return (p->what == QR ? ketla_qr_pushforward : ketla_lq_pushforward)(
            c, y.of[LEFT], y.of[RIGHT], da, dy.of[LEFT], dy.of[RIGHT], &p->options);
    case POLAR:
        return ketla_polar_pushforward(c, a, da, dy.of[LEFT], dy.of[RIGHT], &p->options);
    case SOLVE:
        return ketla_solve_pushforward(c, &s.a, y.of[LEFT], &ds.a, &ds.b, dy.of[LEFT]);
    case TRIANGULAR_SOLVE:
        return ketla_solve_triangular_pushforward(c, &s.a, y.of[LEFT], &ds.a, &ds.b, dy.of[LEFT],
                                                  &p->options);
    case CHOLESKY:
        return ketla_cholesky_pushforward(c, y.of[LEFT], da, dy.of[LEFT], &p->options);
    case EXPM:
        return ketla_expm_pushforward(c, p->t, a, da, dy.of[LEFT]);
    case SVD:
        return ketla_svd_pushforward(c, a, rule_of(p), y.of[LEFT], y.of[VALUES], y.of[RIGHT], da,
                                     dy.of[LEFT], dy.of[VALUES], dy.of[RIGHT], &p->options,
                                     &p->report);
    default:
        return ketla_eigh_pushforward(c, a, rule_of(p), y.of[VALUES], y.of[LEFT], da, dy.of[VALUES],
                                      dy.of[LEFT], &p->options, &p->report);
    }
}

static ketla_status call_pullback(problem *p, const ketla_matrix *a, operands y, operands bar,
                                  const ketla_matrix *a_bar) {
    ketla_context *c = suite_context();
    announce(p);
    linear_system s = system_of(a);
    linear_system s_bar = system_of(a_bar);
    switch (p->what) {
    case QR:
    case LQ:
        return (p->what == QR ? ketla_qr_pullback : ketla_lq_pullback)(
            c, y.of[LEFT], y.of[RIGHT], bar.of[LEFT], bar.of[RIGHT], a_bar, &p->options);
    case POLAR:
        return ketla_polar_pullback(c, a, bar.of[LEFT], bar.of[RIGHT], a_bar, &p->options);
    case SOLVE:
        return ketla_solve_pullback(c, &s.a, y.of[LEFT], bar.of[LEFT], &s_bar.a, &s_bar.b);
    case TRIANGULAR_SOLVE:
        return ketla_solve_triangular_pullback(c, &s.a, y.of[LEFT], bar.of[LEFT], &s_bar.a,
                                               &s_bar.b, &p->options);
    case CHOLESKY:
        return ketla_cholesky_pullback(c, y.of[LEFT], bar.of[LEFT], a_bar, &p->options);
    case EXPM:
        return ketla_expm_pullback(c, p->t, a, bar.of[LEFT], a_bar);
    case SVD:
        return ketla_svd_pullback(c, a, rule_of(p), y.of[LEFT], y.of[VALUES], y.of[RIGHT],
                                  bar.of[LEFT], bar.of[VALUES], bar.of[RIGHT], a_bar, &p->options,
                                  &p->report);
    default:
        return ketla_eigh_pullback(c, a, rule_of(p), y.of[VALUES], y.of[LEFT], bar.of[VALUES],
                                   bar.of[LEFT], a_bar, &p->options, &p->report);
    }
}

ketla_status push_forward(setting at, problem *p, parts outputs, host_matrix da, parts *tangents) {
    operands dy = place(at, *tangents, true);
    ketla_status status =
        call_pushforward(p, input(at, p->a), place(at, outputs, false), input(at, da), dy);
    *tangents = status == KETLA_OK ? fetch_all(dy) : *tangents;
    return status;
}

ketla_status pull_back(setting at, problem *p, parts outputs, parts cotangents,
                       host_matrix *a_bar) {
    const ketla_matrix *result = output(at, p->a.rows, p->a.cols);
    ketla_status status = call_pullback(p, input(at, p->a), place(at, outputs, false),
                                        place(at, cotangents, false), result);
    *a_bar = status == KETLA_OK ? fetch(result) : *a_bar;
    return status;
}

parts sample_cotangents(ketla_dtype dtype, parts outputs) {
    for (int k = 0; k < PARTS; k++) {
        host_matrix *part = &outputs.of[k];
        if (part->data != NULL) {
            *part = sample_gaussian(k == VALUES ? ketla_dtype_real(dtype) : dtype, part->rows,
                                    part->cols);
        }
    }
    return outputs;
}

host_matrix sample_direction(ketla_dtype dtype, const problem *p) {
    return p->what == EIGH || p->what == CHOLESKY ? sample_hermitian(dtype, p->a.rows)
                                                  : sample_gaussian(dtype, p->a.rows, p->a.cols);
}

parts differences(ketla_dtype dtype, const problem *p, host_matrix da) {
    const double weights[] = {1, -8, 0, 8, -1};
    double step = 0x1p-18 * host_norm_max(p->a) / host_norm_max(da);
    parts sum = shapes_of(p);
    for (int i = 0; i < COUNT_OF(weights); i++) {
        problem moved = *p;
        moved.a = host_sum(1, p->a, (i - 2) * step, da);
        parts y = evaluate(plain_setting(widened(dtype)), &moved);
        for (int k = 0; k < PARTS; k++) {
            if (y.of[k].data != NULL) {
                sum.of[k] = host_sum(1, sum.of[k], weights[i] / 12 / step, y.of[k]);
            }
        }
    }
    return sum;
}

double pairing(parts x, parts y) {
    double sum = 0;
    for (int k = 0; k < PARTS; k++) {
        int64_t count =
            x.of[k].data != NULL && y.of[k].data != NULL ? x.of[k].rows * x.of[k].cols : 0;
        for (int64_t i = 0; i < count; i++) {
            sum += creal(conj(x.of[k].data[i]) * y.of[k].data[i]);
        }
    }
    return sum;
}

double usual_error(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32 ? 5e-4 : 1e-7;
}

void check_near(const char *what, host_matrix actual, host_matrix expected, double tolerance) {
    CHECK_BOUND(what, host_norm_max(host_difference(actual, expected)),
                tolerance * host_norm_max(expected));
}

void check_against_differences(setting at, problem *p) {
    parts outputs = evaluate(at, p);
    host_matrix da = sample_direction(at.dtype, p);
    parts expected = differences(at.dtype, p, da);
    parts tangents = outputs;
    REQUIRE_OK(push_forward(at, p, outputs, da, &tangents));
    double size = sqrt(pairing(expected, expected));
    for (int k = 0; k < PARTS; k++) {
        if (outputs.of[k].data != NULL) {
            CHECK_BOUND("a tangent", host_norm_max(host_difference(tangents.of[k], expected.of[k])),
                        usual_error(at.dtype) * size);
        }
    }
    parts cotangents = sample_cotangents(at.dtype, outputs);
    host_matrix a_bar = {0};
    REQUIRE_OK(pull_back(at, p, outputs, cotangents, &a_bar));
    CHECK_BOUND("the loss's slope",
                fabs(pairing((parts){{a_bar}}, (parts){{da}}) - pairing(cotangents, expected)),
                4 * usual_error(at.dtype) * size);
    CHECK(p->what != EIGH || host_equal(a_bar, host_adjoint(a_bar)));
}

host_matrix sample_unitary(ketla_dtype dtype, int64_t order) {
    return sample_with_singular_values(widened(dtype), order, order, host_constant(order, 1, 1));
}

problem sample_problem(ketla_dtype dtype, operation what) {
    host_matrix a = sample_with_singular_values(dtype, 7, 5, graded_values(5, 0.1));
    if (what == EIGH || what == CHOLESKY) {
        a = sample_definite(dtype, 6);
    } else if (what == SOLVE || what == TRIANGULAR_SOLVE || what == EXPM) {
        a = sample_gaussian(dtype, 5, what == EXPM ? 5 : 7);
        for (int64_t i = 0; i < a.rows && what != EXPM; i++) {
            AT(a, i, i) = 5;
        }
    }
    problem p = what <= EIGH ? truncated(what, a, 3, 0) : problem_of(what, a);
    p.t = ketla_complex(-0.75, ketla_dtype_is_complex(dtype) ? 1.5 : 0);
    return p;
}
