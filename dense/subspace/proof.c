/* The block leaves the remainder E = A - Q Z^H, and its vectors past the cut have the residuals R.
 * By a Schur complement, no value beside the kept ones reaches the ceiling c if and only if no
 * value of T does:
 *
 *   SVD                 T = E + R D V^H                   D = c / sqrt(c^2 - values^2) - 1
 *   eigh, for sign s    T = s (E - R U^H) + R D R^H       D = 1 / (c - s values)
 *
 * So the vectors past the cut need not converge, and a multiplet may lie across it. The cheapest
 * test that holds is the proof:
 *
 *   is_small_by_norms    |E|_F and the lengths in R bound T
 *   is_small_by_inertia  c - T, or c^2 - T^H T, has a Cholesky factor, for a stored A
 *   is_small_by_probes   (T / c)^p shrinks random vectors, for any other */
#include "dense/subspace/proof.h"

#include "core/bounds.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/subspace/margins.h"

/* The tests aim this far below the ceiling, which covers their own rounding errors. */
static const double safe_share = 0.99;

/* No proof is tried while one residual alone takes more than this share of the ceiling. */
static const double coupling_share = 0.6;

/* A normal variable is within this of zero with a probability below 0.04, and all of PROBES are
 * with one below 1e-22. Otherwise a value above the ceiling keeps a probe longer than this. */
static const double shrunk = 0.05;
enum { PROBES = 16, MOST_POWERS = 100, WEIGHT_PROBES = 64, LEAST_PANEL = 256 };

static const uint64_t probe_seed = UINT64_C(0x70726f6265), weight_seed = UINT64_C(0x776569676874);

typedef struct side {
    double sign, ceiling;
} side;

static int count_sides(const kt_subspace_problem *problem) {
    return problem->kind == KT_BY_MODULUS ? 2 : 1;
}

static side side_of(const kt_subspace_problem *problem, const kt_ritz *ritz, int number) {
    double sign = number == 0 ? 1.0 : -1.0;
    return (side){sign, kt_ceiling(problem, ritz, sign)};
}

/* Returns what a unit residual j adds to T: to its squared norm for the SVD, and else to its norm.
 */
static double gain(const kt_subspace_problem *problem, const kt_ritz *ritz, side s, int64_t j) {
    double value = ritz->values[j];
    double gap = s.ceiling - s.sign * value;
    if (j < ritz->cut.limit || (value == 0 && s.ceiling == 0)) {
        return 0.0;
    }
    if (gap <= 0) {
        return INFINITY;
    }
    return problem->kind == KT_SINGULAR ? value / gap * (value / (s.ceiling + value)) : 1 / gap;
}

double kt_excess_coupling(const kt_subspace_problem *problem, const kt_ritz *ritz) {
    double worst = 0.0;
    for (int number = 0; number < count_sides(problem); number++) {
        side s = side_of(problem, ritz, number);
        double room = coupling_share * s.ceiling * (problem->kind == KT_SINGULAR ? s.ceiling : 1.0);
        for (int64_t j = ritz->cut.limit; j < ritz->u.cols; j++) {
            double factor = gain(problem, ritz, s, j);
            double added = isinf(factor) ? INFINITY : factor * ritz->squares[j];
            worst = added > 0 ? fmax(worst, added / room) : worst;
        }
    }
    return sqrt(worst);
}

static double sum_of(const double *terms, int64_t count) {
    double sum = 0.0;
    for (int64_t j = 0; j < count && terms != NULL; j++) {
        sum += terms[j];
    }
    return sum;
}

static double real_dot(kt_lane *lane, ketla_matrix x, ketla_matrix y) {
    return kt_dot(lane, x, y).re;
}

/* Writes E's columns, from `first` on. */
static void form_remainder(kt_lane *lane, kt_map *a, kt_block block, int64_t first,
                           ketla_matrix e) {
    kt_load_columns(lane, a, first, e);
    kt_subtract_product(lane, block.q, ketla_adjoint(kt_rows(block.z, first, e.cols)), e);
}

/* y = y - left (right^H x). */
static void subtract_through(kt_lane *lane, ketla_matrix left, ketla_matrix right, ketla_matrix x,
                             ketla_matrix y) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix inner = kt_scratch(lane, x.dtype, right.cols, x.cols);
    kt_multiply(lane, ketla_adjoint(right), x, inner);
    kt_subtract_product(lane, left, inner, y);
    kt_scratch_release(lane, mark);
}

typedef struct measures {
    double squares, trace;
} measures;

static measures measure_by_panels(kt_lane *lane, kt_subspace_problem *problem, kt_block block) {
    kt_map *a = &problem->a;
    int64_t width = a->given == NULL ? a->cols : kt_max(block.q.cols, LEAST_PANEL);
    ketla_matrix panel = kt_scratch(lane, a->dtype, a->rows, kt_min(width, a->cols));
    ketla_matrix ones = kt_scratch(lane, a->dtype, panel.cols, problem->kind == KT_BY_VALUE);
    kt_fill(lane, 1.0, ones);
    measures sum = {0};
    for (int64_t first = 0; first < a->cols && kt_progress(lane, "subspace", 0.0); first += width) {
        ketla_matrix e = kt_columns(panel, 0, kt_min(width, a->cols - first));
        form_remainder(lane, a, block, first, e);
        sum.squares += kt_reduce(lane, KT_SUM_SQUARES, 1.0, e);
        if (problem->kind == KT_BY_VALUE) {
            sum.trace +=
                real_dot(lane, kt_rows(ones, 0, e.cols), ketla_diagonal(kt_rows(e, first, e.cols)));
        }
    }
    return sum;
}

/* This is Hutchinson's estimate. For the trace, the vectors are first taken out of the block. */
static measures measure_by_probes(kt_lane *lane, kt_subspace_problem *problem, kt_block block) {
    kt_map *a = &problem->a;
    ketla_matrix x = kt_scratch(lane, a->dtype, a->cols, WEIGHT_PROBES);
    ketla_matrix y = kt_scratch(lane, a->dtype, a->rows, WEIGHT_PROBES);
    kt_random(lane, KETLA_RANDOM_NORMAL, problem->seed ^ weight_seed, x);
    double share = (double)a->cols / kt_reduce(lane, KT_SUM_SQUARES, 1.0, x);
    if (problem->kind == KT_BY_VALUE) {
        subtract_through(lane, block.q, block.q, x, x);
    }
    kt_apply_map(lane, a, x, y);
    subtract_through(lane, block.q, block.z, x, y);
    return (measures){share * kt_reduce(lane, KT_SUM_SQUARES, 1.0, y),
                      problem->kind == KT_BY_VALUE ? share * real_dot(lane, x, y) : 0.0};
}

double kt_measure_tail(kt_lane *lane, kt_subspace_problem *problem, kt_block block, kt_ritz *ritz) {
    kt_mark mark = kt_scratch_mark(lane);
    measures e =
        (problem->estimates_tail ? measure_by_probes : measure_by_panels)(lane, problem, block);
    kt_scratch_release(lane, mark);
    /* Of a Hermitian A, the values also lack the mirror image of R. */
    ritz->tail = problem->kind == KT_SINGULAR     ? e.squares
                 : problem->kind == KT_BY_MODULUS ? e.squares + sum_of(ritz->squares, ritz->u.cols)
                                                  : fmax(e.trace, 0.0);
    return problem->estimates_tail ? INFINITY : e.squares;
}

static bool is_small_by_norms(const kt_subspace_problem *problem, const kt_ritz *ritz, side s,
                              double remainder) {
    double added = 0.0;
    for (int64_t j = ritz->cut.limit; j < ritz->u.cols; j++) {
        added += gain(problem, ritz, s, j) * ritz->squares[j];
    }
    double outside = remainder - safe_share * sum_of(ritz->squares, ritz->u.cols);
    double bound =
        problem->kind == KT_SINGULAR ? sqrt(remainder + added) : sqrt(fmax(outside, 0.0)) + added;
    return bound <= safe_share * s.ceiling;
}

/* Returns the G for which T = s (E - R G^H), in scratch. */
static ketla_matrix form_correction(kt_lane *lane, const kt_subspace_problem *problem,
                                    const kt_ritz *ritz, side s) {
    int64_t width = ritz->v.cols;
    bool singular = problem->kind == KT_SINGULAR;
    ketla_matrix g = kt_scratch(lane, ritz->v.dtype, ritz->v.rows, width);
    double *factors = kt_host_scratch(lane, width, sizeof *factors);
    for (int64_t j = 0; j < width && kt_ok(lane); j++) {
        double factor = gain(problem, ritz, s, j);
        factors[j] = singular ? 1 - sqrt(1 + factor) : -s.sign * factor;
    }
    kt_copy(lane, singular ? ritz->v : ritz->r, g);
    kt_scale_columns(lane, kt_stage_values(lane, factors, width), g);
    if (!singular) {
        kt_axpby(lane, ketla_real(1), ritz->u, ketla_real(1), g);
    }
    return g;
}

/* Returns whether shift + a is positive definite, from a's lower triangle, which it overwrites. */
static bool is_definite(kt_lane *lane, double shift, ketla_matrix a) {
    ketla_matrix diagonal = ketla_diagonal(a);
    ketla_matrix sums = kt_scratch(lane, ketla_dtype_real(a.dtype), a.rows, 1);
    kt_fill(lane, shift, sums);
    kt_axpby(lane, ketla_real(1), kt_real_parts(diagonal), ketla_real(1), sums);
    kt_copy(lane, sums, diagonal);
    return kt_vendor_cholesky(lane, a) == 0 && kt_is_finite(lane, diagonal);
}

static bool is_small_by_inertia(kt_lane *lane, kt_subspace_problem *problem, kt_block block,
                                const kt_ritz *ritz, side s, ketla_matrix g) {
    kt_map *a = &problem->a;
    ketla_matrix t = kt_scratch(lane, a->dtype, a->rows, a->cols);
    form_remainder(lane, a, block, 0, t);
    /* This leaves -T / c, whose squares cannot underflow. */
    double factor = s.sign / (safe_share * s.ceiling);
    kt_gemm(lane, ketla_real(factor), ritz->r, ketla_adjoint(g), ketla_real(-factor), t);
    if (kt_reduce(lane, KT_SUM_SQUARES, 1.0, t) <= 1) {
        return true;
    }
    if (problem->kind != KT_SINGULAR) {
        return is_definite(lane, 1.0, t);
    }
    ketla_matrix gram = kt_scratch(lane, a->dtype, a->cols, a->cols);
    kt_gram(lane, -1.0, t, gram);
    kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, gram, gram);
    return kt_reduce(lane, KT_SUM_SQUARES, 1.0, gram) <= 1 || is_definite(lane, 1.0, gram);
}

/* If T has a value above c, each product leaves a probe at least as long as its first part along
 * that value's vector. */
static bool is_small_by_probes(kt_lane *lane, kt_subspace_problem *problem, kt_block block,
                               const kt_ritz *ritz, side s, ketla_matrix g) {
    kt_map *a = &problem->a;
    ketla_matrix x = kt_scratch(lane, a->dtype, a->cols, PROBES);
    ketla_matrix y = kt_scratch(lane, a->dtype, a->rows, PROBES);
    kt_random(lane, KETLA_RANDOM_NORMAL, problem->seed ^ probe_seed, x);
    double before = INFINITY;
    for (int power = 0; power < MOST_POWERS && kt_progress(lane, "subspace", 0.0); power++) {
        if (problem->kind == KT_SINGULAR && power % 2 == 1) {
            kt_apply_adjoint(lane, a, x, y);
            subtract_through(lane, block.z, block.q, x, y);
            subtract_through(lane, g, ritz->r, x, y);
        } else {
            kt_apply_map(lane, a, x, y);
            subtract_through(lane, block.q, block.z, x, y);
            subtract_through(lane, ritz->r, g, x, y);
        }
        double factor = 1 / (safe_share * s.ceiling);
        double longest = factor * sqrt(kt_worst_column(lane, KT_SUM_SQUARES, y));
        if (!(longest > 0) || longest <= shrunk || longest >= before) {
            return kt_ok(lane) && (longest <= shrunk || kt_reduce(lane, KT_MAX_PART, 1.0, y) == 0);
        }
        before = longest;
        kt_apply_scale(lane, factor, y);
        ketla_matrix product = y;
        y = x;
        x = product;
    }
    return false;
}

/* A cut by value gives negative values no weight, and refuses large ones, while the trace counts
 * them. Their sum is at most that of the block's, plus the nuclear norm of all outside it. */
static bool is_nearly_semidefinite(kt_lane *lane, kt_subspace_problem *problem, const kt_ritz *ritz,
                                   double remainder) {
    kt_map *a = &problem->a;
    double order = (double)a->rows;
    double most_sum =
        10 * kt_rounding_unit(a->dtype, a->rows, 1) * (ritz->cut.kept + ritz->cut.discarded);
    double most_one = KT_DENSITY_NOISE * ritz->values[0];
    double negative = 0.0;
    for (int64_t j = 0; j < ritz->u.cols; j++) {
        negative += fmax(-ritz->values[j], 0.0);
    }
    if (negative + sqrt(2 * order * remainder) <= most_sum &&
        negative + sqrt(2 * remainder) <= most_one) {
        return true;
    }
    int64_t bytes = kt_size_product(kt_bytes(a->dtype, a->rows, 1), a->cols);
    if (a->given != NULL && kt_scratch_available(lane, bytes) < bytes) {
        kt_fail(
            lane, KETLA_ERROR_MEMORY,
            "a cut by value forms the map to rule out negative values, and there is no room for "
            "that: cut by modulus, or set max_width if the map has none");
    }
    kt_mark mark = kt_scratch_mark(lane);
    bool definite = is_definite(lane, fmin(most_sum / order, most_one), kt_form_map(lane, a));
    kt_scratch_release(lane, mark);
    return definite;
}

bool kt_prove_ceiling(kt_lane *lane, kt_subspace_problem *problem, kt_block block,
                      const kt_ritz *ritz, double remainder) {
    bool stored = problem->a.given == NULL;
    bool holds = true;
    for (int number = 0; number < count_sides(problem) && holds; number++) {
        side s = side_of(problem, ritz, number);
        if (!is_small_by_norms(problem, ritz, s, remainder)) {
            kt_mark mark = kt_scratch_mark(lane);
            ketla_matrix g = form_correction(lane, problem, ritz, s);
            holds = (stored ? is_small_by_inertia : is_small_by_probes)(lane, problem, block, ritz,
                                                                        s, g);
            kt_scratch_release(lane, mark);
        }
    }
    if (holds && problem->kind == KT_BY_VALUE && !problem->is_semidefinite) {
        holds = is_nearly_semidefinite(lane, problem, ritz, remainder);
    }
    return holds && kt_ok(lane);
}
