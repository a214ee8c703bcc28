/* The derivatives of the SVD and eigh at multiplets, zeros and deep spectra, against closed forms.
 */
#include <math.h>

#include "tests/derivatives/rules.h"

/* a = u diag(s) v^H, with square u and v, and the loss Re tr(b^H f(a)). */
typedef struct model {
    host_matrix u, v, b;
    const double *s;
    problem p;
} model;

static model model_of(ketla_dtype dtype, operation what, int64_t rows, int64_t cols,
                      const double *s, int64_t rank, ketla_absorb absorb) {
    model m = {sample_unitary(dtype, rows), .s = s};
    m.v = what == EIGH ? m.u : sample_unitary(dtype, cols);
    host_matrix middle = host_zeros(rows, cols);
    for (int64_t i = 0; i < smaller(rows, cols); i++) {
        AT(middle, i, i) = s[i];
    }
    m.p = truncated(what, host_product(host_product(m.u, middle), host_adjoint(m.v)), rank, absorb);
    m.b = sample_direction(dtype, &m.p);
    return m;
}

/* Returns the derivative along b, which is also the loss's gradient, of the map that takes each
 * kept value s to s^power and each other to 0. By Daleckii and Krein, that multiplies the Hermitian
 * part of b by divided differences, and for the SVD the skew part by divided sums. */
static host_matrix closed_form(const model *m, double power) {
    host_matrix b = host_product(host_adjoint(m->u), host_product(m->b, m->v));
    host_matrix result = host_zeros(b.rows, b.cols);
    int64_t order = smaller(b.rows, b.cols);
    int64_t rank = m->p.rule.max_rank;
    for (int64_t j = 0; j < b.cols; j++) {
        for (int64_t i = 0; i < b.rows; i++) {
            double s[] = {i < order ? m->s[i] : 0, j < order ? m->s[j] : 0};
            double f[] = {i < rank ? pow(s[0], power) : 0, j < rank ? pow(s[1], power) : 0};
            double complex mirror = larger(i, j) < order ? conj(AT(b, j, i)) : 0;
            double slope =
                larger(i, j) < rank || s[0] == s[1] ? power : (f[0] - f[1]) / (s[0] - s[1]);
            double ratio = s[0] + s[1] == 0 ? power : (f[0] + f[1]) / (s[0] + s[1]);
            AT(result, i, j) =
                smaller(i, j) >= rank
                    ? 0
                    : (slope * (AT(b, i, j) + mirror) + ratio * (AT(b, i, j) - mirror)) / 2;
        }
    }
    return host_product(m->u, host_product(result, host_adjoint(m->v)));
}

static host_matrix right_of(parts y) {
    return y.of[RIGHT].data != NULL ? y.of[RIGHT] : host_adjoint(y.of[LEFT]);
}

/* The loss has the product of the two factors. With `weighted`, the values stand between them. */
static parts cotangents_of(const model *m, parts y, bool weighted) {
    parts bar = {{host_product(m->b, host_adjoint(right_of(y))),
                  host_product(host_adjoint(y.of[LEFT]), m->b)}};
    if (weighted) {
        host_matrix inner = host_product(host_adjoint(y.of[LEFT]), bar.of[LEFT]);
        bar.of[VALUES] = host_zeros(inner.rows, 1);
        for (int64_t i = 0; i < inner.rows; i++) {
            bar.of[VALUES].data[i] = creal(AT(inner, i, i));
        }
        bar.of[LEFT] = host_scaled_columns(bar.of[LEFT], y.of[VALUES]);
        bar.of[RIGHT] = host_scaled_rows(y.of[VALUES], bar.of[RIGHT]);
    }
    if (m->p.what == EIGH) {
        bar.of[LEFT] = host_scaled(2, bar.of[LEFT]);
        bar.of[RIGHT] = (host_matrix){0};
    }
    return bar;
}

static ketla_status gradient_of(setting at, model *m, bool weighted, host_matrix *a_bar) {
    parts y = evaluate(at, &m->p);
    return pull_back(at, &m->p, y, cotangents_of(m, y, weighted), a_bar);
}

static void check_gradient(setting at, model *m, bool weighted, double tolerance) {
    host_matrix a_bar = {0};
    REQUIRE_OK(gradient_of(at, m, weighted, &a_bar));
    check_near("a_bar", a_bar, closed_form(m, weighted || m->p.rule.absorb != 0), tolerance);
}

static void check_tangent(setting at, model *m, double tolerance) {
    parts y = evaluate(at, &m->p);
    parts dy = {{y.of[LEFT], y.of[RIGHT]}};
    REQUIRE_OK(push_forward(at, &m->p, y, m->b, &dy));
    host_matrix product = host_sum(1, host_product(dy.of[LEFT], right_of(y)), 1,
                                   host_product(y.of[LEFT], right_of(dy)));
    check_near("the product's tangent", product, closed_form(m, m->p.rule.absorb != 0), tolerance);
}

static double tight_error(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32 ? 1e-4 : 1e-12;
}

static const double TRIPLETS[] = {2, 1, 1, 1, 0.5, 0.5, 0.5, 0.2, 0.1, 0.1, 0.05, 0.02};

TEST(absorbed_factors_and_subspaces_are_exact_at_triplets) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 20; i++) {
            begin_case("form %d", i);
            int64_t rank = i / 5 == 0 ? 10 : i / 5 == 1 ? 4 : 7;
            model m = i % 5 == 4 ? model_of(at.dtype, EIGH, 10, 10, TRIPLETS, smaller(rank, 8), 0)
                                 : model_of(at.dtype, SVD, 10 + i % 2 * 3, 10 + i % 3, TRIPLETS,
                                            rank, i % 5);
            m.p.options.algorithm = i / 5 == 3 ? KETLA_ALGORITHM_SUBSPACE : KETLA_ALGORITHM_AUTO;
            check_gradient(at, &m, false, tight_error(at.dtype));
            check_tangent(at, &m, tight_error(at.dtype));
            end_case();
        }
    }
}

TEST(a_gap_just_above_rounding_costs_such_a_loss_no_accuracy) {
    const double s[] = {2, 1 + 2e-13, 1, 1 - 3e-12, 0.5, 0.2};
    for (ketla_absorb absorb = 0; absorb < 4; absorb++) {
        model m = model_of(KETLA_C128, SVD, 8, 6, s, 4, absorb);
        check_gradient(plain_setting(KETLA_C128), &m, false, 1e-12);
    }
}

/* The gap at the cut is 7e-11, and rounding moves the values by a few 1e-15. */
TEST(deep_spectra_are_right_to_what_rounding_allows) {
    double s[48];
    for (int i = 0; i < COUNT_OF(s); i++) {
        s[i] = pow(10, -0.5 * i);
    }
    for (int i = 0; i < 20; i++) {
        begin_case("form %d", i);
        setting at = plain_setting(i % 4 < 2 ? KETLA_F64 : KETLA_C128);
        model m = model_of(at.dtype, i % 5 == 4 ? EIGH : SVD, 48, 48, s, 21, i % 5 % 4);
        m.p.options.algorithm = i % 2 ? KETLA_ALGORITHM_SUBSPACE : KETLA_ALGORITHM_VENDOR;
        check_gradient(at, &m, m.p.rule.absorb == KETLA_ABSORB_NONE, 1e-4);
        CHECK_EQUAL(m.p.report.algorithm, m.p.options.algorithm);
        end_case();
    }
}

TEST(a_loss_that_a_multiplet_leaves_undetermined_is_refused) {
    for (setting at = {0}; each_type(&at);) {
        for (operation what = SVD; what <= EIGH; what++) {
            model m = model_of(at.dtype, what, 10, 10, TRIPLETS, 4, 0);
            host_matrix a_bar = {0};
            CHECK_ERROR(gradient_of(at, &m, true, &a_bar), KETLA_ERROR_NO_DERIVATIVE, "absorbed");
            parts y = evaluate(at, &m.p);
            parts bar = {{sample_cotangents(at.dtype, y).of[LEFT]}};
            CHECK_ERROR(pull_back(at, &m.p, y, bar, &a_bar), KETLA_ERROR_NO_DERIVATIVE, "gauge");
            parts dy = y;
            CHECK_ERROR(push_forward(at, &m.p, y, m.b, &dy), KETLA_ERROR_NO_DERIVATIVE, "splits");
            m.p.options.assume_invariant = 1;
            REQUIRE_OK(push_forward(at, &m.p, y, m.b, &dy));

            /* Here the values' cotangents are all zero. */
            m.p = truncated(what, host_identity(2), 2, 0);
            m.p.options.assume_invariant = 0;
            m.b = host_from_rows(2, 2, (const double complex[]){0, 1, 1, 0});
            y = (parts){{m.p.a, what == SVD ? m.p.a : (host_matrix){0}, host_constant(2, 1, 1)}};
            CHECK_ERROR(pull_back(at, &m.p, y, cotangents_of(&m, y, true), &a_bar),
                        KETLA_ERROR_NO_DERIVATIVE, "absorbed");
        }
    }
}

/* The loss has the factors times the values, and b couples two equal ones. The values' cotangents
 * vanish, and so would their tangents, though b splits them. The small doublet is one that a test
 * on the absorbed factor's scale would miss. */
TEST(the_values_of_a_multiplet_are_refused_beside_absorbed_factors) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 6; i++) {
            begin_case("form %d", i);
            double s = i < 3 ? 0.5 : ketla_dtype_real(at.dtype) == KETLA_F32 ? 1e-4 : 1e-10;
            host_matrix a = host_identity(3);
            AT(a, 1, 1) = AT(a, 2, 2) = s;
            model m = {.b = host_zeros(3, 3), .p = truncated(SVD, a, 3, 1 + i % 3)};
            AT(m.b, 1, 2) = 1;
            host_matrix a_bar = {0};
            CHECK_ERROR(gradient_of(at, &m, true, &a_bar), KETLA_ERROR_NO_DERIVATIVE, "absorbed");
            parts y = evaluate(at, &m.p);
            parts dy = y;
            CHECK_ERROR(push_forward(at, &m.p, y, m.b, &dy), KETLA_ERROR_NO_DERIVATIVE, "splits");
            REQUIRE_OK(push_forward(at, &m.p, y, host_identity(3), &dy));
            check_near("ds", dy.of[VALUES], host_constant(3, 1, 1), tight_error(at.dtype));
            end_case();
        }
    }
}

TEST(absorbed_factors_times_close_values_are_right_or_refused) {
    for (setting at = {0}; each_type(&at);) {
        int given = 0;
        for (int i = 0; i < 3 * 12; i++) {
            begin_case("form %d", i);
            double unit = ketla_dtype_real(at.dtype) == KETLA_F32 ? 0x1p-23 : 0x1p-52;
            host_matrix a = host_identity(2);
            AT(a, 0, 0) = 1 + ldexp(unit, i / 3);
            model m = {.b = host_zeros(2, 2), .p = truncated(SVD, a, 2, 1 + i % 3)};
            AT(m.b, 0, 1) = 1;
            host_matrix a_bar = {0};
            ketla_status status = gradient_of(at, &m, true, &a_bar);
            if (status == KETLA_OK) {
                CHECK_BOUND("the slope's error", cabs(AT(a_bar, 0, 1) - 1.5), 0.01);
                given++;
            } else {
                CHECK_EQUAL(status, KETLA_ERROR_NO_DERIVATIVE);
            }
            end_case();
        }
        CHECK(given >= 9);
    }
}

TEST(an_absorbed_value_of_zero_has_no_tangent) {
    for (setting at = {0}; each_type(&at);) {
        model m = model_of(at.dtype, SVD, 4, 4, (const double[]){2, 1, 0.5, 0}, 4, 1);
        parts y = evaluate(at, &m.p);
        parts dy = y;
        CHECK_ERROR(push_forward(at, &m.p, y, m.b, &dy), KETLA_ERROR_NO_DERIVATIVE, "is zero");
        m.p.options.assume_invariant = 1;
        REQUIRE_OK(push_forward(at, &m.p, y, m.b, &dy));
    }
}

TEST(a_symmetric_function_of_the_values_may_stand_beside_the_factors) {
    for (setting at = {0}; each_type(&at);) {
        for (int form = 0; form < 5; form++) {
            begin_case("form %d", form);
            model m = model_of(at.dtype, form == 4 ? EIGH : SVD, 10, 10, TRIPLETS, 7, form % 4);
            parts y = evaluate(at, &m.p);
            parts bar = cotangents_of(&m, y, false);
            bar.of[VALUES] = y.of[VALUES];
            host_matrix a_bar = {0};
            CHECK_ERROR(pull_back(at, &m.p, y, bar, &a_bar), KETLA_ERROR_NO_DERIVATIVE,
                        "assume_invariant");
            m.p.options.assume_invariant = 1;
            REQUIRE_OK(pull_back(at, &m.p, y, bar, &a_bar));
            host_matrix kept = host_block(m.v, 0, 0, 10, 7);
            host_matrix part = host_product(host_product(m.p.a, kept), host_adjoint(kept));
            check_near("a_bar", a_bar, host_sum(1, closed_form(&m, form % 4 != 0), 1, part),
                       tight_error(at.dtype));
            end_case();
        }
    }
}

TEST(a_cut_through_a_multiplet_is_refused_unless_it_is_broadened) {
    double s[60];
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 12; i++) {
            begin_case("form %d", i);
            /* The slower the values fall, the less the Ritz values see of the doublet. */
            for (int j = 0; j < COUNT_OF(s); j++) {
                s[j] = pow(i < 6 ? 0.7 : 0.99, j - (j > 2));
            }
            s[3] *= i % 3 == 2 ? -1 : 1;
            model m = model_of(at.dtype, i % 3 ? EIGH : SVD, 60, 60, s, 3, 0);
            m.p.options.algorithm = i % 2 ? KETLA_ALGORITHM_SUBSPACE : KETLA_ALGORITHM_VENDOR;
            parts y = evaluate(at, &m.p);
            parts sum = {.of[VALUES] = host_constant(3, 1, 1)};
            host_matrix a_bar = {0};
            CHECK_ERROR(pull_back(at, &m.p, y, sum, &a_bar), KETLA_ERROR_NO_DERIVATIVE,
                        "cut goes through");
            parts dy = y;
            CHECK_ERROR(push_forward(at, &m.p, y, m.b, &dy), KETLA_ERROR_NO_DERIVATIVE,
                        "cut goes through");
            m.p.options.broadening = 1e-3;
            REQUIRE_OK(gradient_of(at, &m, false, &a_bar));
            CHECK_BOUND("a broadened gradient", host_norm_max(a_bar), 1e3);
            end_case();
        }
    }
}

TEST(broadening_is_lorentzian) {
    const double w[] = {1, 0.75};
    setting at = plain_setting(KETLA_C128);
    model m = model_of(at.dtype, EIGH, 2, 2, w, 1, 0);
    m.p.options.broadening = 0.25;
    host_matrix a_bar = {0};
    REQUIRE_OK(gradient_of(at, &m, false, &a_bar));
    check_near("a_bar", a_bar, host_scaled(0.5, closed_form(&m, 0)), 1e-13);
}

static const double DEFICIENT[] = {2, 1, 0.5, 0, 0, 0};

TEST(absorbed_factors_of_a_deficient_matrix_have_their_product_s_gradient) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4; i++) {
            begin_case("form %d", i);
            model m =
                model_of(at.dtype, SVD, i % 2 ? 6 : 9, i % 2 ? 9 : 6, DEFICIENT, 6, 1 + i % 2);
            if (i >= 2) {
                m.p.a = host_zeros(m.p.a.rows, m.p.a.cols);
                AT(m.p.a, 1, 2) = i - 2;
            }
            check_gradient(at, &m, false, tight_error(at.dtype));
            check_tangent(at, &m, tight_error(at.dtype));
            end_case();
        }
    }
}

TEST(kept_zeros_are_refused_unless_the_loss_ignores_them) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4; i++) {
            begin_case("form %d", i);
            model m = model_of(at.dtype, i == 3 ? EIGH : SVD, 6 + (i == 1), 6, DEFICIENT,
                               i < 2 ? 6 : 4, 0);
            host_matrix a_bar = {0};
            CHECK_ERROR(gradient_of(at, &m, true, &a_bar), KETLA_ERROR_NO_DERIVATIVE, "");
            parts y = evaluate(at, &m.p);
            parts dy = y;
            CHECK_ERROR(push_forward(at, &m.p, y, m.b, &dy), KETLA_ERROR_NO_DERIVATIVE, "");
            /* The loss is half the squared norm of the product. */
            m.b = m.p.a;
            m.p.options.assume_invariant = 1;
            REQUIRE_OK(gradient_of(at, &m, true, &a_bar));
            check_near("a_bar", a_bar, m.p.a, tight_error(at.dtype));
            end_case();
        }
    }
}

/* The loss is one entry of the product of a diagonal matrix's factors. Many of these losses leave
 * all cotangents zero. */
TEST(no_entry_s_gradient_is_silently_zero) {
    static const double diagonals[][3] = {{1, 0, 0}, {2, 1, 0}, {2, 1, 1}, {0, 0, 0}};
    int given = 0;
    for (int i = 0; i < 4 * 5 * 3 * 2; i++) {
        setting at = plain_setting(i % 7 < 4 ? KETLA_F64 : KETLA_C64);
        const double *s = diagonals[i % 4];
        int form = i / 4 % 5, shape = form == 4 ? 0 : i / 20 % 3;
        int64_t rows = 3 + (shape == 1), cols = 3 + (shape == 2), rank = 3 - i / 60;
        host_matrix a = host_zeros(rows, cols);
        for (int j = 0; j < 3; j++) {
            AT(a, j, j) = s[j];
        }
        model m = {host_identity(rows), host_identity(cols), .s = s,
                   .p = truncated(form == 4 ? EIGH : SVD, a, rank, form % 4)};
        for (int64_t entry = 0; entry < rows * cols; entry++) {
            begin_case("form %d, entry %d", i, (int)entry);
            m.b = host_zeros(rows, cols);
            m.b.data[entry] = 1;
            m.b = form == 4 ? host_sum(1, m.b, 1, host_adjoint(m.b)) : m.b;
            host_matrix a_bar = {0};
            ketla_status status = gradient_of(at, &m, form % 4 == 0, &a_bar);
            if (status == KETLA_OK) {
                CHECK(rank == 3 || s[1] != s[2]);
                CHECK_BOUND("a_bar's error",
                            host_norm_max(host_difference(a_bar, closed_form(&m, 1))),
                            tight_error(at.dtype));
                given++;
            } else {
                CHECK_EQUAL(status, KETLA_ERROR_NO_DERIVATIVE);
            }
            end_case();
        }
    }
    CHECK(given >= 300);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absorbed_factors_and_subspaces_are_exact_at_triplets),
        cmocka_unit_test(a_gap_just_above_rounding_costs_such_a_loss_no_accuracy),
        cmocka_unit_test(deep_spectra_are_right_to_what_rounding_allows),
        cmocka_unit_test(a_loss_that_a_multiplet_leaves_undetermined_is_refused),
        cmocka_unit_test(the_values_of_a_multiplet_are_refused_beside_absorbed_factors),
        cmocka_unit_test(absorbed_factors_times_close_values_are_right_or_refused),
        cmocka_unit_test(an_absorbed_value_of_zero_has_no_tangent),
        cmocka_unit_test(a_symmetric_function_of_the_values_may_stand_beside_the_factors),
        cmocka_unit_test(a_cut_through_a_multiplet_is_refused_unless_it_is_broadened),
        cmocka_unit_test(broadening_is_lorentzian),
        cmocka_unit_test(absorbed_factors_of_a_deficient_matrix_have_their_product_s_gradient),
        cmocka_unit_test(kept_zeros_are_refused_unless_the_loss_ignores_them),
        cmocka_unit_test(no_entry_s_gradient_is_silently_zero),
    };
    return RUN_SUITE(argc, argv, tests);
}
