/* The public face of exp(t A) x, and the choice of its method.
 *
 * Krylov substeps make errors that are small beside the solution at their own time, in no
 * particular direction. Unless the evolution is unitary, those can outgrow the solution. So a
 * random vector is evolved too, to learn how fast anything grows. Where that spoils the estimate,
 * Taylor series take over, whose errors are small entry by entry. Their result is judged by its
 * distance from a second one. */
#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "krylov/series.h"
#include "krylov/substeps.h"

enum {
    DEFAULT_BASIS = 30,
    LARGEST_EXPONENT = 4096, /* beyond any type's range */
    /* The series are allowed so many steps, unless the caller has set a limit. */
    LEAST_SERIES_STEPS = 1000000,
    /* To improve on a result that would do, they may take so many, and this multiple of its own,
     * times the fourth root of the factor by which it misses the aim. */
    CHEAP_STEPS = 1000,
    CHEAP_MULTIPLE = 4
};

/* The random vector's tolerance, beside its part along any one direction; and the error up to which
 * it still tells the growth when the steps run out. */
static const double probe_tolerance = 1e-3;
static const double largest_probe_error = 0.1;

typedef struct problem {
    kt_basis basis;
    double complex t;
    ketla_matrix x;
    ketla_krylov_options options;
    bool limited; /* whether the caller has set max_steps */
} problem;

typedef enum shortfall { NONE, OUT_OF_STEPS, UNCHECKED } shortfall;

typedef struct answer {
    kt_scaled_vector y;
    double error; /* an estimate, relative to y */
    shortfall shortfall;
} answer;

static kt_substeps evolve_start(kt_lane *lane, problem *p, double tolerance) {
    kt_load(lane, p->x, kt_columns(p->basis.vectors, 0, 1));
    return kt_take_substeps(lane, &p->basis, p->t, tolerance);
}

/* The binary logarithm of the most that an error can outgrow the solution, if it grows as fast as
 * the witness does over any interval of the same length. */
static double excess_growth(const kt_profile *solution, const kt_profile *witness) {
    enum { END = KT_PROFILE_INTERVALS };
    double worst = 0;
    for (int made = 0; made < END; made++) {
        for (int from = 0; from <= made; from++) {
            double growth = witness->lengths[from + END - made] - witness->lengths[from];
            worst = fmax(worst, growth - (solution->lengths[END] - solution->lengths[made]));
        }
    }
    return worst;
}

/* Returns the excess growth of the run's errors, or NaN if the steps do not suffice to find it. */
static double probe_growth(kt_lane *lane, problem *p, const kt_substeps *run) {
    if (kt_steps_left(&p->basis) == 0) {
        return NAN;
    }
    ketla_matrix start = kt_columns(p->basis.vectors, 0, 1);
    kt_random(lane, KETLA_RANDOM_NORMAL, p->basis.seed++, start);
    kt_substeps probe =
        kt_take_substeps(lane, &p->basis, p->t, probe_tolerance / sqrt((double)start.rows));
    double excess = fmax(excess_growth(&run->profile, &probe.profile),
                         excess_growth(&run->profile, &run->profile));
    return probe.truncation <= largest_probe_error ? excess : NAN;
}

/* The error up to which no other method is tried. It allows the loss of a fifth of the digits. */
static double aim_of(const problem *p) {
    return p->options.tolerance + KT_DEFAULT_EPSILONS * pow(kt_basis_epsilon(&p->basis), 0.8);
}

static double limit_of(const problem *p) {
    return fmax(aim_of(p), kt_largest_error(p->basis.vectors.dtype));
}

/* Whether the solution is zero in its type, however large its relative error. */
static bool has_vanished(const kt_substeps *run, double excess) {
    double least = kt_is_single(run->solution.direction.dtype) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    return run->solution.length.mantissa == 0 ||
           kt_log_length(run->solution.length) + excess + KT_DEFAULT_EPSILONS * run->rounding <
               log2(least) - 1;
}

static answer answer_of(const problem *p, const kt_substeps *run, double excess) {
    double allowed = fmax(p->options.tolerance, kt_reachable_tolerance(&p->basis, p->t));
    double error = exp2(excess) * (run->truncation + run->rounding);
    return (answer){run->solution, has_vanished(run, excess) ? 0 : error,
                    run->hurried && run->truncation > allowed ? OUT_OF_STEPS : NONE};
}

static kt_scaled_vector set_aside(kt_lane *lane, kt_scaled_vector y) {
    ketla_matrix copy = kt_scratch(lane, y.direction.dtype, y.direction.rows, 1);
    kt_copy(lane, y.direction, copy);
    return (kt_scaled_vector){copy, y.length};
}

static answer use_krylov_spaces(kt_lane *lane, problem *p, bool *checked) {
    kt_substeps run = evolve_start(lane, p, p->options.tolerance);
    answer found = answer_of(p, &run, 0);
    bool exact = run.truncation + run.rounding == 0; /* as for a steady state */
    *checked = !run.unitary && !exact && !p->options.trust_start && found.shortfall == NONE;
    if (!*checked) {
        return found;
    }
    kt_hold_progress(lane, true);
    run.solution = found.y = set_aside(lane, run.solution);
    double excess = probe_growth(lane, p, &run);
    found = answer_of(p, &run, fmax(excess, 0));
    double tighter = p->options.tolerance / exp2(excess + 1);
    if (isnan(excess)) {
        found.shortfall = UNCHECKED;
    } else if (found.error > aim_of(p) && kt_steps_left(&p->basis) > 0 &&
               tighter > kt_reachable_tolerance(&p->basis, p->t)) {
        run = evolve_start(lane, p, tighter);
        answer second = answer_of(p, &run, excess);
        if (second.error < found.error) {
            kt_copy(lane, second.y.direction, found.y.direction);
            found = (answer){{found.y.direction, second.y.length}, second.error, second.shortfall};
        }
    }
    kt_hold_progress(lane, false);
    return found;
}

static answer use_fixed_steps(kt_lane *lane, problem *p) {
    kt_load(lane, p->x, kt_columns(p->basis.vectors, 0, 1));
    kt_substeps run = kt_take_one_substep(lane, &p->basis, p->t);
    run.hurried = true;
    return answer_of(p, &run, 0);
}

/* Relative to the first, which is kept. The second is overwritten. */
static double distance_between(kt_lane *lane, kt_scaled_vector first, kt_scaled_vector second) {
    double excess = kt_log_length(second.length) - kt_log_length(first.length);
    if (!(fabs(excess) <= 1)) {
        return first.length.mantissa == 0 && second.length.mantissa == 0 ? 0 : 1;
    }
    double ratio = ldexp(second.length.mantissa / first.length.mantissa,
                         (int)(second.length.exponent - first.length.exponent));
    kt_axpby(lane, ketla_real(1), first.direction, ketla_real(-ratio), second.direction);
    return exp2(kt_log_length(kt_normalize(lane, second.direction)));
}

/* Replaces the answer if the steps allow two sums. The second is needed only where the first is far
 * from the answer at hand. */
static void use_series(kt_lane *lane, problem *p, answer *found, ketla_report *report) {
    kt_basis *basis = &p->basis;
    int64_t most =
        p->limited ? basis->max_steps : kt_size_sum(basis->max_steps, LEAST_SERIES_STEPS);
    if (found->shortfall == NONE && found->error <= limit_of(p)) {
        double cheap = CHEAP_STEPS + CHEAP_MULTIPLE * (double)basis->steps;
        most = kt_min(most, (int64_t)(cheap * pow(found->error / aim_of(p), 0.25)));
    }
    kt_series series = {.a = basis->a, .t = p->t, .steps = basis->steps, .max_steps = most};
    if (kt_prepare_series(lane, &series, basis->seed, 2)) {
        kt_fall_back(lane, report, "errors in a Krylov space would outgrow the solution");
        report->algorithm = KETLA_ALGORITHM_TAYLOR;
        kt_scaled_vector y = kt_sum_series(lane, &series, p->x, false);
        *found = (answer){y, distance_between(lane, y, found->y), NONE};
        if (found->error > aim_of(p)) {
            found->error = distance_between(lane, y, kt_sum_series(lane, &series, p->x, true));
        }
    }
    basis->steps = series.steps;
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

static void report_failure(kt_lane *lane, const problem *p, const answer *found) {
    if (found->shortfall == OUT_OF_STEPS) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "the error is about %.3g after max_steps (%" PRId64 "), over the tolerance of %.3g",
                found->error, p->basis.max_steps, p->options.tolerance);
    } else if (found->shortfall == UNCHECKED) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "y meets the tolerance, but max_steps (%" PRId64
                ") cut short the check that its errors do not grow; trust_start skips that",
                p->basis.max_steps);
    } else {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "y is too sensitive to rounding for any method that max_steps allows: its relative "
                "error may be %.3g, where |t a| is about %.3g",
                fmin(found->error, 1), cabs(p->t) * p->basis.norm);
    }
}

static answer find_answer(kt_lane *lane, problem *p, ketla_report *report) {
    if (p->t == 0) {
        answer same = {{kt_columns(p->basis.vectors, 0, 1), {1, 0}}, 0, NONE};
        kt_load(lane, p->x, same.y.direction);
        kt_inspect(lane, "x", same.y.direction);
        return same;
    }
    if (p->options.fixed_steps != 0) {
        return use_fixed_steps(lane, p);
    }
    bool checked = false;
    answer found = use_krylov_spaces(lane, p, &checked);
    if (kt_ok(lane) &&
        (found.shortfall != NONE || found.error > (checked ? aim_of(p) : limit_of(p)))) {
        kt_hold_progress(lane, true);
        use_series(lane, p, &found, report);
        kt_hold_progress(lane, false);
    }
    return found;
}

static void solve(kt_lane *lane, problem *p, ketla_matrix y, ketla_report *report) {
    answer found = find_answer(lane, p, report);
    bool converged = found.shortfall == NONE && found.error <= limit_of(p);
    bool accepted = converged || p->options.fixed_steps != 0;
    report->steps = p->basis.steps;
    /* A wrong result may well be too large, and must not be blamed on the type. */
    if (!accepted &&
        kt_log_length(found.y.length) >= (kt_is_single(y.dtype) ? FLT_MAX_EXP : DBL_MAX_EXP) - 1) {
        report_failure(lane, p, &found);
    }
    apply_length(lane, found.y.length, found.y.direction);
    if (!kt_progress(lane, "expm_multiply", 1.0)) {
        return;
    }
    kt_store(lane, found.y.direction, y);
    report->rank = 1;
    report->residual = found.error;
    report->converged = converged;
    if (!accepted) {
        report_failure(lane, p, &found);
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
    problem p = {.t = t.re + t.im * I};
    kt_operator staged;
    ketla_report result = {0};
    bool valid = kt_read_struct(lane, "options", options, &p.options, sizeof p.options) &&
                 kt_check_struct(lane, "report", report);
    p.limited = p.options.max_steps != 0;
    if (valid && check_call(lane, t, a, x, y, &staged, &p.options)) {
        kt_recurrence recurrence = choose_recurrence(&staged.given, p.options.basis);
        result.algorithm =
            recurrence == KT_ARNOLDI ? KETLA_ALGORITHM_ARNOLDI : KETLA_ALGORITHM_LANCZOS;
        if (staged.given.order > 0) {
            kt_stage_operator(lane, &staged);
            p.basis = kt_basis_make(lane, &staged, recurrence, &p.options);
            p.x = kt_as_column(*x);
            solve(lane, &p, kt_as_column(*y), &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}
