/* The public face of Lanczos and Arnoldi: their checks, their start and their outputs. */
#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "krylov/fixed_steps.h"
#include "krylov/search.h"

enum {
    LEAST_DEFAULT_BASIS = 24,
    SPARE_DEFAULT_BASIS = 8,
    MOST_GROWN_BASIS = 96 /* beyond which the projected problem costs too much */
};

typedef struct problem {
    bool hermitian;
    kt_operator a;
    const ketla_matrix *w, *v;
    int64_t count;
    ketla_krylov_options options;
    bool basis_may_grow; /* whether the caller has left its size open */
} problem;

static bool check_outputs(kt_lane *lane, problem *p) {
    ketla_dtype dtype = p->a.given.dtype;
    ketla_dtype vector_dtype = p->hermitian ? dtype : ketla_dtype_complex(dtype);
    int64_t order = p->a.given.order;
    if (p->w == NULL && p->v == NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "w and v are both null: one must say how many pairs");
        return false;
    }
    p->count = p->v != NULL ? p->v->cols : p->w->rows * p->w->cols;
    return kt_check_matrix(lane, "v", p->v, vector_dtype, order, p->count) &&
           kt_check_vector(lane, "w", p->w, p->hermitian ? ketla_dtype_real(dtype) : vector_dtype,
                           p->count) &&
           kt_check_range(lane, "the number of pairs", p->count, 0, order);
}

static bool check_start(kt_lane *lane, const problem *p) {
    const ketla_matrix *start = p->options.start;
    if (start == NULL) {
        return true;
    }
    ketla_dtype dtype = p->a.given.dtype;
    dtype = !p->hermitian && start->dtype == ketla_dtype_complex(dtype) ? start->dtype : dtype;
    return start->rows == p->a.given.order && start->cols == p->count
               ? kt_check_matrix(lane, "start", start, dtype, start->rows, start->cols)
               : kt_check_vector(lane, "start", start, dtype, p->a.given.order);
}

static bool check_problem(kt_lane *lane, const ketla_operator *a, problem *p) {
    kt_operand w = {"w", p->w, KT_OPTIONAL_OUTPUT};
    kt_operand v = {"v", p->v, KT_OPTIONAL_OUTPUT};
    const ketla_matrix *start = p->options.start;
    if (!KT_CHECK_OPERANDS(
            lane, w, v, {"start", start, start != NULL ? KT_REUSABLE_INPUT : KT_OPTIONAL_INPUT}) ||
        !kt_read_operator(lane, a, w, v, &p->a) || !check_outputs(lane, p) ||
        !check_start(lane, p)) {
        return false;
    }
    /* Beside the locked pairs, a restart needs room to keep a conjugate pair and to take a step. */
    kt_krylov_needs needs = {kt_max(p->count, 1), p->count + (p->hermitian ? 2 : 4),
                             kt_max(LEAST_DEFAULT_BASIS, 2 * p->count + SPARE_DEFAULT_BASIS)};
    p->basis_may_grow = p->options.basis == 0;
    return kt_settle_options(lane, &p->a, needs, &p->options);
}

/* Gives whether there is a start that is not zero. */
static bool load_start(kt_lane *lane, const ketla_matrix *given, kt_basis *basis) {
    if (given == NULL) {
        return false;
    }
    ketla_matrix first = kt_basis_next(basis);
    ketla_matrix start = given->rows == first.rows ? *given : ketla_transpose(*given);
    if (start.dtype != first.dtype) {
        start = kt_real_parts(start);
        start.flags = 0;
    }
    kt_load(lane, start, kt_columns(basis->vectors, 0, start.cols));
    for (int64_t j = 1; j < start.cols; j++) {
        kt_axpby(lane, ketla_real(1), kt_columns(basis->vectors, j, 1), ketla_real(1), first);
    }
    return kt_basis_start(lane, basis, "start").mantissa > 0;
}

/* A w on the host is written there, since a trip through a device would wait for the vectors. */
static void store_values(kt_lane *lane, kt_small values, ketla_matrix w) {
    for (int64_t i = 0; i < w.rows; i++) {
        kt_check_fits(lane, "w", w.dtype, cabs(values.data[i]));
    }
    if (w.space != KETLA_HOST) {
        kt_load(lane, kt_small_view(values, w.dtype), w);
        return;
    }
    for (int64_t i = 0; i < w.rows && kt_ok(lane); i++) {
        double complex value = kt_is_conjugated(w) ? conj(values.data[i]) : values.data[i];
        float complex single = (float complex)value;
        void *entry = kt_is_single(w.dtype) ? (void *)&single : &value;
        kt_move_elements(ketla_vector(w.dtype, entry, 1), kt_rows(w, i, 1));
    }
}

/* w first, so that no failure follows the writing of v, which may be the start. */
static void store_pairs(kt_lane *lane, const problem *p, kt_small values, ketla_matrix vectors) {
    if (p->v != NULL) {
        kt_fix_vector_phases(lane, vectors.dtype, vectors, kt_columns(vectors, 0, 0));
    }
    if (p->w != NULL) {
        store_values(lane, values, kt_as_column(*p->w));
    }
    if (p->v != NULL) {
        kt_store(lane, vectors, *p->v);
    }
}

/* Rayleigh quotients may have replaced the values, and upset the order of close ones. */
static void sort_pairs(kt_lane *lane, kt_small values, ketla_matrix vectors) {
    ketla_matrix spare = kt_columns(vectors, values.rows, 1);
    for (int64_t j = 0; j < values.rows; j++) {
        int64_t lowest = j;
        for (int64_t i = j + 1; i < values.rows; i++) {
            lowest = creal(values.data[i]) < creal(values.data[lowest]) ? i : lowest;
        }
        if (lowest != j) {
            double complex displaced = values.data[j];
            values.data[j] = values.data[lowest];
            values.data[lowest] = displaced;
            kt_copy(lane, kt_columns(vectors, j, 1), spare);
            kt_copy(lane, kt_columns(vectors, lowest, 1), kt_columns(vectors, j, 1));
            kt_copy(lane, spare, kt_columns(vectors, lowest, 1));
        }
    }
}

static void finish_hermitian(kt_lane *lane, const problem *p, const kt_basis *basis) {
    kt_small values = kt_small_zeros(lane, p->count, 1);
    if (kt_ok(lane)) {
        for (int64_t i = 0; i < p->count; i++) {
            values.data[i] = KT_AT(basis->h, i, i);
        }
        sort_pairs(lane, values, basis->vectors);
        store_pairs(lane, p, values, kt_columns(basis->vectors, 0, p->count));
    }
}

/* The places in a sorted Schur form of its values in the order of ketla_eig(), which parts the
 * values of a pair where another ties with them. */
static void order_values(kt_small t, double margin, int64_t *places) {
    for (int64_t i = 0; i < t.rows; i++) {
        int64_t at = i;
        for (; at > 0 &&
               kt_dominates(kt_schur_value(t, i), kt_schur_value(t, places[at - 1]), margin);
             at--) {
            places[at] = places[at - 1];
        }
        places[at] = i;
    }
}

/* A real basis meets the real and the imaginary parts of the coefficients in turn. */
static void combine_complex(kt_lane *lane, const kt_basis *basis, kt_small coefficients,
                            ketla_matrix target) {
    if (ketla_dtype_is_complex(basis->vectors.dtype)) {
        kt_basis_combine(lane, basis, coefficients, target);
        return;
    }
    ketla_matrix parts = kt_real_parts(target);
    kt_basis_combine(lane, basis, coefficients, parts);
    kt_small_copy(-I, coefficients, coefficients);
    parts.data = (char *)parts.data + ketla_dtype_size(parts.dtype);
    kt_basis_combine(lane, basis, coefficients, parts);
}

static void finish_general(kt_lane *lane, const problem *p, const kt_basis *basis, double margin) {
    ketla_dtype dtype = ketla_dtype_complex(basis->vectors.dtype);
    kt_small values = kt_small_zeros(lane, p->count, 1);
    kt_small coefficients = kt_small_zeros(lane, basis->size, p->count);
    int64_t *places = kt_host_scratch(lane, basis->size, sizeof *places);
    ketla_matrix vectors = kt_scratch(lane, dtype, p->a.given.order, p->v != NULL ? p->count : 0);
    if (!kt_ok(lane)) {
        return;
    }
    kt_small t = kt_small_window(basis->h, 0, 0, basis->size, basis->size);
    double unit = ldexp(1, kt_small_normalize(t));
    margin /= unit;
    order_values(t, margin, places);
    for (int64_t j = 0; j < p->count; j++) {
        values.data[j] = unit * kt_schur_value(t, places[j]);
        kt_schur_vector(t, places[j], fmax(margin / 2, DBL_MIN),
                        kt_small_window(coefficients, 0, j, t.rows, 1));
    }
    if (p->v != NULL) {
        combine_complex(lane, basis, coefficients, vectors);
    }
    store_pairs(lane, p, values, vectors);
}

static void report_failure(kt_lane *lane, const problem *p, kt_verdict verdict,
                           const ketla_report *report) {
    if (verdict == KT_HIDDEN_BY_ROUNDING) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "rounding errors hide the values: independent searches differ by %.3g of one, "
                "since it is tiny beside the norm of a, or ill-conditioned",
                report->residual);
    }
    if (report->converged == p->count) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "the pairs have converged, but max_steps (%" PRId64
                ") cut short the check that they are the right ones",
                report->steps);
    }
    kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
            "%" PRId64 " of %" PRId64 " pairs converged in max_steps (%" PRId64
            "): the residual is %.3g, over the tolerance of %.3g",
            report->converged, p->count, report->steps, report->residual, p->options.tolerance);
}

static void solve(kt_lane *lane, problem *p, ketla_report *report) {
    kt_stage_operator(lane, &p->a);
    kt_basis basis =
        kt_basis_make(lane, &p->a, p->hermitian ? KT_LANCZOS : KT_ARNOLDI, &p->options);
    bool given = load_start(lane, p->options.start, &basis);
    const char *stage = ketla_algorithm_name(report->algorithm);
    int64_t usable = kt_min(p->a.given.order, p->options.max_steps);
    kt_pair_search search = {.basis = &basis,
                             .count = p->count,
                             .tolerance = p->options.tolerance,
                             .hermitian = p->hermitian,
                             .trust_start = given && p->options.trust_start != 0,
                             .most_capacity =
                                 p->basis_may_grow ? kt_min(usable, MOST_GROWN_BASIS) : 0,
                             .local_norm = INFINITY,
                             .least_outlier = INFINITY,
                             .form.real = !ketla_dtype_is_complex(basis.vectors.dtype)};
    kt_search_allocate(lane, &search);
    bool fixed = p->options.fixed_steps != 0;
    if (fixed && !given) {
        kt_basis_start_randomly(lane, &basis);
    }
    if (fixed) {
        kt_take_fixed_steps(lane, &basis, p->count, stage);
    }
    kt_search_result found =
        fixed ? kt_extract_pairs(lane, &search) : kt_find_pairs(lane, &search, given);
    report->steps = basis.steps;
    if (!kt_progress(lane, stage, 1.0)) {
        return;
    }
    if (p->hermitian) {
        finish_hermitian(lane, p, &basis);
    } else {
        finish_general(lane, p, &basis, found.margin);
    }
    report->rank = p->count;
    report->converged = found.converged;
    report->residual = found.residual;
    if (found.verdict != KT_FOUND && found.verdict != KT_UNCHECKED) {
        report_failure(lane, p, found.verdict, report);
    }
}

static ketla_status find_pairs(kt_lane *lane, const ketla_operator *a, problem p,
                               const ketla_krylov_options *options, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {.algorithm =
                               p.hermitian ? KETLA_ALGORITHM_LANCZOS : KETLA_ALGORITHM_ARNOLDI};
    if (kt_read_struct(lane, "options", options, &p.options, sizeof p.options) &&
        kt_check_struct(lane, "report", report) && check_problem(lane, a, &p) && p.count > 0) {
        solve(lane, &p, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_lanczos(ketla_context *context, const ketla_operator *a, const ketla_matrix *w,
                           const ketla_matrix *v, const ketla_krylov_options *options,
                           ketla_report *report) {
    return find_pairs(kt_call_begin(context, __func__), a,
                      (problem){.hermitian = true, .w = w, .v = v}, options, report);
}

ketla_status ketla_arnoldi(ketla_context *context, const ketla_operator *a, const ketla_matrix *w,
                           const ketla_matrix *v, const ketla_krylov_options *options,
                           ketla_report *report) {
    return find_pairs(kt_call_begin(context, __func__), a, (problem){.w = w, .v = v}, options,
                      report);
}
