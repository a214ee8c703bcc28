#include "tests/eigen/checked.h"

#include <inttypes.h>

/* A range's outputs have this much room to spare. */
enum { SPARE = 2 };

question all_values(ketla_algorithm algorithm) {
    return (question){.algorithm = algorithm};
}

question all_pairs(ketla_algorithm algorithm) {
    return (question){.algorithm = algorithm, .vectors = true};
}

question by_index(question whole, int64_t begin, int64_t end) {
    whole.subset = KETLA_SUBSET_INDEX;
    whole.begin = begin;
    whole.end = end;
    return whole;
}

question by_range(question whole, double low, double high) {
    whole.subset = KETLA_SUBSET_RANGE;
    whole.low = low;
    whole.high = high;
    return whole;
}

bool each_real_type(setting *at) {
    int step = at->step;
    if (step > 0) {
        end_case();
    }
    if (step == 2) {
        return false;
    }
    *at = plain_setting(step == 0 ? KETLA_F32 : KETLA_F64);
    at->step = step + 1;
    begin_case("%s", ketla_dtype_name(at->dtype));
    return true;
}

void use_band_width(int64_t width) {
    if (suite_backend_is("strict")) {
        control_strict()->settings.tuning.band_width = width;
        use_context(NULL, NULL);
    }
}

static ketla_matrix view_of(host_matrix a, bool real) {
    return real ? ketla_strided(KETLA_F64, a.data, a.rows, a.cols, 2, 2 * a.rows)
                : ketla_col_major(KETLA_C128, a.data, a.rows, a.cols);
}

/* c -= ah b in double precision, by the CPU's BLAS: host_product() is too slow for these orders. */
static void subtract_product(ketla_dtype dtype, host_matrix a, host_matrix b, host_matrix c) {
    bool real = !ketla_dtype_is_complex(dtype);
    ketla_matrix left = ketla_adjoint(view_of(a, real));
    ketla_matrix right = view_of(b, real);
    ketla_matrix result = view_of(c, real);
    ketla_context_options options = {sizeof options, .threads = 1};
    begin_case("a reference product");
    REQUIRE_OK(ketla_gemm(use_context("cpu", &options), ketla_real(-1), &left, &right,
                          ketla_real(1), &result));
    end_case();
}

static void check_vectors(ketla_dtype dtype, host_matrix v) {
    host_matrix loss = host_identity(v.cols);
    subtract_product(dtype, v, v, loss);
    CHECK_BOUND("the loss of orthogonality", host_norm_one(loss), residual_bound(dtype, v.rows));
    check_phases("v", dtype, v);
}

static void begin_question(const char *name, setting at, int64_t n, question asked, int64_t first,
                           int64_t count) {
    const char *const subsets[] = {"", " by index", " by range"};
    begin_case("%s %s of order %" PRId64 " by %s, %" PRId64 " %s from number %" PRId64 "%s%s%s",
               ketla_dtype_name(at.dtype), name, n, ketla_algorithm_name(asked.algorithm), count,
               asked.vectors ? "pairs" : "values", first, subsets[asked.subset],
               asked.triangle == KETLA_UPPER ? ", upper" : "",
               asked.overwrite ? ", overwriting" : "");
}

static void check_within_range(host_matrix w, question asked) {
    if (asked.subset == KETLA_SUBSET_RANGE && w.rows > 0) {
        CHECK(creal(w.data[0]) > asked.low && creal(w.data[w.rows - 1]) <= asked.high);
    }
}

/* Eigenvalue k is near w if at most k are under w - bound, and more than k are up to w + bound. */
static void check_by_counts(tridiagonal t, host_matrix w, int64_t first, double bound) {
    host_matrix ones = host_constant(w.rows, 1, 1);
    const int64_t *below = reference_counts(t, host_sum(1, w, -bound, ones));
    const int64_t *above = reference_counts(t, host_sum(1, w, bound, ones));
    for (int64_t i = 0; i < w.rows; i++) {
        if (!CHECK_THAT(below[i] <= first + i && first + i < above[i],
                        "value %" PRId64 ", scaled to %.17g, is off by more than %.3g", first + i,
                        creal(w.data[i]), bound)) {
            return;
        }
    }
}

static double row_size(tridiagonal t, int64_t i) {
    return cabs(t.d.data[i]) + (i > 0 ? cabs(t.e.data[i - 1]) : 0) +
           (i + 1 < t.d.rows ? cabs(t.e.data[i]) : 0);
}

static void check_tridiagonal_residual(ketla_dtype dtype, tridiagonal t, host_matrix w,
                                       host_matrix v) {
    int64_t n = t.d.rows;
    host_matrix column_sums = host_zeros(n, 1);
    host_matrix residuals = host_zeros(v.cols, 1);
    for (int64_t i = 0; i < n; i++) {
        column_sums.data[i] = row_size(t, i);
    }
    for (int64_t j = 0; j < v.cols; j++) {
        for (int64_t i = 0; i < n; i++) {
            double entry = creal(t.d.data[i] - w.data[j]) * creal(AT(v, i, j));
            entry += i > 0 ? creal(t.e.data[i - 1]) * creal(AT(v, i - 1, j)) : 0;
            entry += i + 1 < n ? creal(t.e.data[i]) * creal(AT(v, i + 1, j)) : 0;
            residuals.data[j] += fabs(entry);
        }
    }
    CHECK_BOUND("the residual", host_norm_max(residuals),
                residual_bound(dtype, n) * host_norm_max(column_sums));
}

static bool has_small_row(tridiagonal unit) {
    bool found = false;
    for (int64_t i = 0; i < unit.d.rows; i++) {
        double size = row_size(unit, i);
        found = found || (size > 0 && size < 1e-4);
    }
    return found;
}

static void check_tridiagonal_report(const ketla_report *report, question asked, int64_t count,
                                     bool graded) {
    request how = {.algorithm = asked.algorithm, .direct = count > 0 && !asked.may_fall_back};
    /* The vectors of a graded matrix come from bisection, whatever was asked for. */
    if (graded && asked.vectors) {
        how.direct = false;
    }
    if (how.direct && asked.algorithm == KETLA_ALGORITHM_VENDOR && suite_space() == KETLA_DEVICE) {
        CHECK(report->algorithm == KETLA_ALGORITHM_DIVIDE && report->fell_back);
        how.direct = false;
    }
    check_report(report, how, count);
}

answer checked_tridiagonal(setting at, tridiagonal t, question asked) {
    int64_t n = t.d.rows;
    t = rounded_tridiagonal(t, at.dtype);
    double scale = tridiagonal_unit_scale(t);
    tridiagonal unit = scaled_tridiagonal(scale, t);
    int64_t first = asked.begin;
    int64_t count = asked.subset == KETLA_SUBSET_INDEX ? asked.end - asked.begin : n;
    if (asked.subset == KETLA_SUBSET_RANGE) {
        first = *reference_counts(unit, host_constant(1, 1, asked.low * scale));
        count = *reference_counts(unit, host_constant(1, 1, asked.high * scale)) - first;
    }
    answer result = {host_zeros(count, 1), KETLA_REPORT_INIT};
    begin_question("tridiagonal", at, n, asked, first, count);
    ketla_tridiagonal_options options = {sizeof options, asked.algorithm, asked.subset,
                                         asked.begin,    asked.end,       asked.low,
                                         asked.high,     asked.tolerance};
    int64_t capacity = count + (asked.subset == KETLA_SUBSET_RANGE ? SPARE : 0);
    const ketla_matrix *d = input(at, t.d);
    const ketla_matrix *e = input(at, t.e);
    const ketla_matrix *w = output(at, capacity, 1);
    const ketla_matrix *v = asked.vectors ? output(at, n, capacity) : NULL;
    REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), d, e, w, v, &options, &result.report));

    check_tridiagonal_report(&result.report, asked, count, has_small_row(unit));
    host_set_block(result.values, 0, 0, kept_rows("w", fetch(w), count));
    check_ascending(result.values);
    check_within_range(result.values, asked);
    host_matrix unit_values = host_scaled(scale, result.values);
    double norm = reference_norm_two(unit);
    if (norm == 0) {
        CHECK_BOUND("the largest value", host_norm_max(result.values), asked.tolerance);
    } else {
        check_by_counts(unit, unit_values, first,
                        value_bound(at.dtype, n) * norm + asked.tolerance * scale);
    }
    if (asked.vectors) {
        host_matrix vectors = capacity > count ? kept_columns("v", fetch(v), count) : fetch(v);
        check_tridiagonal_residual(at.dtype, unit, unit_values, vectors);
        check_vectors(at.dtype, vectors);
    }
    end_case();
    return result;
}

void check_two_stage_report(const ketla_report *report, bool vectors) {
    bool exists = !suite_backend_is("minimal") && (!vectors || suite_space() == KETLA_DEVICE);
    CHECK_EQUAL(report->algorithm, exists ? KETLA_ALGORITHM_TWO_STAGE : KETLA_ALGORITHM_VENDOR);
    CHECK_EQUAL(report->fell_back != 0, !exists);
}

static int64_t count_up_to(host_matrix lambda, double limit) {
    int64_t count = 0;
    while (count < lambda.rows && creal(lambda.data[count]) <= limit) {
        count++;
    }
    return count;
}

static void check_dense_residual(ketla_dtype dtype, host_matrix a, host_matrix w, host_matrix v) {
    double scale = host_unit_scale(a);
    a = host_scaled(scale, a);
    host_matrix residual = host_scaled_columns(v, host_scaled(scale, w));
    subtract_product(dtype, a, v, residual);
    CHECK_BOUND("the residual", host_norm_one(residual),
                residual_bound(dtype, a.rows) * host_norm_one(a));
}

static const ketla_matrix *dense_operand(setting at, host_matrix a, question asked) {
    host_matrix stored = asked.other_triangle != 0
                             ? host_triangle(a, asked.triangle, asked.other_triangle)
                             : readable_part(a, asked.triangle);
    return asked.overwrite ? input_output(at, stored) : input(at, stored);
}

answer checked_hermitian(setting at, host_matrix a, host_matrix lambda, question asked) {
    int64_t n = a.rows;
    int64_t first = asked.begin;
    int64_t count = asked.subset == KETLA_SUBSET_INDEX ? asked.end - asked.begin : n;
    if (asked.subset == KETLA_SUBSET_RANGE) {
        first = count_up_to(lambda, asked.low);
        count = count_up_to(lambda, asked.high) - first;
    }
    answer result = {host_zeros(count, 1), KETLA_REPORT_INIT};
    begin_question("matrix", at, n, asked, first, count);
    a = host_rounded(a, at.dtype);
    int64_t capacity = count + (asked.subset == KETLA_SUBSET_RANGE ? SPARE : 0);
    const ketla_matrix *source = dense_operand(at, a, asked);
    const ketla_matrix *w = output(with_real_type(at), capacity, 1);
    const ketla_matrix *v = asked.vectors ? output(at, n, capacity) : NULL;
    const ketla_matrix *spectrum = asked.spectrum ? output(with_real_type(at), n, 1) : NULL;
    ketla_eigh_options options = {
        sizeof options, asked.algorithm, asked.triangle, asked.subset, asked.overwrite,
        asked.begin,    asked.end,       asked.low,      asked.high,   .spectrum = spectrum};
    REQUIRE_OK(ketla_eigh(suite_context(), source, w, v, &options, &result.report));

    check_report(&result.report, (request){.algorithm = asked.algorithm}, count);
    /* Under order 3 there is nothing to reduce. */
    if (asked.algorithm == KETLA_ALGORITHM_TWO_STAGE && !asked.may_fall_back && n >= 3 &&
        count > 0) {
        check_two_stage_report(&result.report, asked.vectors);
    }
    if (asked.algorithm == KETLA_ALGORITHM_ONE_STAGE && !asked.may_fall_back && count > 0) {
        CHECK(!result.report.fell_back);
    }
    double norm = host_norm_max(lambda);
    host_set_block(result.values, 0, 0, kept_rows("w", fetch(w), count));
    check_values(at.dtype, n, result.values, host_block(lambda, first, 0, count, 1), norm);
    check_ascending(result.values);
    check_within_range(result.values, asked);
    if (asked.spectrum) {
        host_matrix whole = fetch(spectrum);
        check_values(at.dtype, n, whole, lambda, norm);
        check_ascending(whole);
    }
    if (asked.vectors) {
        host_matrix vectors = capacity > count ? kept_columns("v", fetch(v), count) : fetch(v);
        check_dense_residual(at.dtype, a, result.values, vectors);
        check_vectors(at.dtype, vectors);
    }
    end_case();
    return result;
}
