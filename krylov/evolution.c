/* exp(t A) x by substeps, each in the Krylov space of the solution so far (Saad, 1992). The
 * solution is held as a unit vector and a length, so only the result itself can overflow. */
#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "krylov/propagation.h"

enum {
    DEFAULT_BASIS = 30,
    SQUARED_COLUMNS_PER_WIDTH = 4,
    LEAST_EPSILONS = 8,     /* of |t A|: the error that rounding the operator alone can make */
    LARGEST_EXPONENT = 4096 /* beyond any type's range */
};

typedef struct evolution {
    kt_basis basis;
    double complex t;
    double tolerance;
    double remaining; /* as a share of t */
    double error;
    bool hurried; /* some substep went further than the tolerance allows */
    kt_length length;
} evolution;

static double rounding_error(const evolution *e) {
    return LEAST_EPSILONS * kt_epsilon(e->basis.vectors.dtype) * cabs(e->t) * e->basis.norm;
}

static double allowed_error(const evolution *e) {
    return fmax(e->tolerance, rounding_error(e));
}

/* m columns find the fastest growth to within about the width of t H over m^2. */
static bool shows_growth(const evolution *e) {
    kt_small h = e->basis.h;
    double size = (double)e->basis.size;
    double width = 0;
    for (int64_t j = 0; j < e->basis.size; j++) {
        width = fmax(width, cabs(KT_AT(h, j, j) - KT_AT(h, 0, 0)) + 2 * cabs(KT_AT(h, j + 1, j)));
    }
    return size * size >= SQUARED_COLUMNS_PER_WIDTH * (2 + cabs(e->t) * e->remaining * width);
}

/* Near an excited state in imaginary time, an error grows far faster than the solution. A basis
 * that is too small to show this must meet the default tolerance, and no weight asks for more. */
static kt_demand demand_of(const evolution *e, bool full) {
    double by_default = KT_DEFAULT_EPSILONS * kt_epsilon(e->basis.vectors.dtype);
    double least = fmax(rounding_error(e), by_default);
    kt_demand demand = {allowed_error(e), e->remaining, 1};
    bool unitary = e->basis.recurrence != KT_ARNOLDI && creal(e->t) == 0;
    if (!unitary && demand.rate > least) {
        if (full || shows_growth(e)) {
            demand.most_weight = demand.rate / least;
        } else {
            demand.rate = least;
        }
    }
    return demand;
}

/* How far the full basis must get for the end to be reached within max_steps. Spreading the
 * shortfall over the substeps errs far less than one last jump. The first half of the steps is
 * exempt, since a stiff start is slow and then gains pace. A last, smaller basis reaches about as
 * far as the square of its size. */
static double least_span(const evolution *e) {
    int64_t left = e->basis.max_steps - e->basis.steps;
    double whole = 0;
    double part = modf((double)left / (double)e->basis.size, &whole);
    return left <= e->basis.steps ? e->remaining / (1 + whole + part * part) : 0;
}

/* Extends the basis until it reaches the end or is full, and gives how far it gets. */
static kt_substep find_substep(kt_lane *lane, evolution *e) {
    kt_basis *basis = &e->basis;
    double leading_term = 1; /* of the error's series, which says when the end is worth trying */
    while (kt_progress(lane, "expm_multiply", 1 - e->remaining)) {
        kt_basis_extend(lane, basis);
        if (!kt_ok(lane)) {
            break;
        }
        double coupling = kt_basis_coupling(basis) * cabs(e->t);
        leading_term *= coupling * e->remaining / (double)basis->size;
        bool full = basis->steps == basis->max_steps || basis->size == basis->capacity ||
                    kt_basis_coupling(basis) == 0;
        kt_demand demand = demand_of(e, full);
        if (full || coupling <= demand.rate || leading_term <= demand.rate * e->remaining) {
            kt_mark mark = kt_scratch_mark(lane);
            kt_substep found = kt_propagate(lane, basis, e->t, e->remaining, demand);
            if (full && found.span < least_span(e)) {
                e->hurried = true;
                demand.rate = INFINITY;
                found = kt_propagate(lane, basis, e->t, least_span(e), demand);
            }
            if (full || found.span == e->remaining) {
                return found;
            }
            kt_scratch_release(lane, mark);
        }
    }
    return (kt_substep){0};
}

/* Leaves the solution, over its length, in the first column. */
static void take_substep(kt_lane *lane, evolution *e) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_substep found = find_substep(lane, e);
    if (kt_ok(lane)) {
        kt_basis_recombine(lane, &e->basis, 0, found.u);
        e->remaining = fmax(0, e->remaining - found.span);
        e->error += found.error;
        e->length = kt_length_product(e->length, found.growth);
    }
    kt_scratch_release(lane, mark);
}

/* In two factors, since the length may be out of range where the entries are not. */
static void apply_length(kt_lane *lane, kt_length length, ketla_matrix y) {
    int exponent = (int)fmax(-LARGEST_EXPONENT, fmin(length.exponent, LARGEST_EXPONENT));
    if (kt_abs(exponent) < FLT_MAX_EXP / 2) {
        kt_apply_scale(lane, ldexp(length.mantissa, exponent), y);
        return;
    }
    kt_apply_scale(lane, ldexp(length.mantissa, exponent % 2 + exponent / 2), y);
    kt_unscale(lane, "y", ldexp(1, exponent / 2), 1.0, y);
}

static void evolve(kt_lane *lane, evolution *e, ketla_matrix x, ketla_matrix y,
                   ketla_report *report) {
    ketla_matrix solution = kt_basis_next(&e->basis);
    kt_load(lane, x, solution);
    if (e->remaining == 0) {
        kt_inspect(lane, "x", solution);
    }
    while (kt_ok(lane) && e->remaining > 0) {
        e->length = kt_length_product(e->length, kt_basis_start(lane, &e->basis, "x"));
        if (e->length.mantissa == 0) {
            break;
        }
        take_substep(lane, e);
    }
    report->steps = e->basis.steps;
    apply_length(lane, e->length, solution);
    if (!kt_progress(lane, "expm_multiply", 1.0)) {
        return;
    }
    kt_store(lane, solution, y);
    report->rank = 1;
    report->residual = e->error;
    report->converged = !e->hurried || e->error <= allowed_error(e);
    if (report->converged == 0) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "the error is about %.3g after max_steps (%" PRId64 "), over the tolerance of %.3g",
                e->error, report->steps, allowed_error(e));
    }
}

static bool check_call(kt_lane *lane, ketla_scalar t, const ketla_operator *given,
                       const ketla_matrix *x, const ketla_matrix *y, kt_operator *a,
                       ketla_krylov_options *options) {
    if (options->start != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options has a start, but the exponential starts at x");
    }
    kt_operand output = {"y", y, KT_OUTPUT};
    return KT_CHECK_OPERANDS(lane, {"x", x, KT_REUSABLE_INPUT}, output) &&
           kt_read_operator(lane, given, output, (kt_operand){"", NULL, KT_OPTIONAL_OUTPUT}, a) &&
           kt_check_vector(lane, "x", x, a->given.dtype, a->given.order) &&
           kt_check_vector(lane, "y", y, a->given.dtype, a->given.order) &&
           kt_check_time(lane, t, a->given.dtype) &&
           kt_settle_options(lane, a, (kt_krylov_needs){1, 2, DEFAULT_BASIS}, options);
}

/* The exponential does not need an orthogonal basis (Druskin, Greenbaum and Knizhnerman, 1998), but
 * only an orthogonal one is known to end with the whole space. */
static kt_recurrence choose_recurrence(const ketla_operator *a, int64_t capacity) {
    if ((a->flags & KETLA_OPERATOR_HERMITIAN) == 0) {
        return KT_ARNOLDI;
    }
    return capacity < a->order ? KT_THREE_TERM : KT_LANCZOS;
}

ketla_status ketla_expm_multiply(ketla_context *context, ketla_scalar t, const ketla_operator *a,
                                 const ketla_matrix *x, const ketla_matrix *y,
                                 const ketla_krylov_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_krylov_options ours;
    kt_operator staged;
    ketla_report result = {0};
    if (kt_read_struct(lane, "options", options, &ours, sizeof ours) &&
        kt_check_struct(lane, "report", report) && check_call(lane, t, a, x, y, &staged, &ours)) {
        kt_recurrence recurrence = choose_recurrence(&staged.given, ours.basis);
        result.algorithm =
            recurrence == KT_ARNOLDI ? KETLA_ALGORITHM_ARNOLDI : KETLA_ALGORITHM_LANCZOS;
        if (staged.given.order > 0) {
            kt_stage_operator(lane, &staged);
            evolution e = {.basis = kt_basis_make(lane, &staged, recurrence, &ours),
                           .t = t.re + t.im * I,
                           .tolerance = ours.tolerance,
                           .remaining = kt_is_zero(t) ? 0 : 1,
                           .length = {1, 0}};
            evolve(lane, &e, kt_as_column(*x), kt_as_column(*y), &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}
