/* Column j of the Sylvester equation is (1 - T / m_j) y = c / m_j, where T and m_j are D and s_j
 * for eigh, and D^H D and s_j^2 for the SVD. It is positive definite if the cut has a gap, so
 * conjugate gradients solve all columns side by side, with one product with T a step.
 *
 *   find_leading_pairs  finds T's largest pairs roughly; they precondition the columns near the cut
 *   iterate             runs conjugate gradients
 *   has_gap             judges the cut by the probes
 *
 * A probe is a random column with the shift m = +-bound. It cannot converge if T has a value past
 * that, and its solution is ruled by any value that is close to it. */
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/single.h"
#include "dense/subspace/basis.h"
#include "derivatives/discarded.h"

enum { POWER_STEPS = 3, SPARE_PAIRS = 16, MOST_STEPS = 200 };

/* The cut's gap must seem to be so many times the width of a multiplet. */
enum { CLEAR_GAP = 8 };

/* T and the shifts are in units of the bound. */
typedef struct equation {
    const kt_spectra *p;
    ketla_matrix rest;
    double bound;
    int64_t columns, probes; /* the probes are the last columns */
    double *inverse_shifts;
    ketla_matrix inverse_shifts_there; /* the same in the backend's memory */
    ketla_matrix leading;              /* T's Ritz vectors */
    double *ritz_values;
    ketla_matrix boosts; /* what the preconditioner adds along those, for each column */
    ketla_report *report;
} equation;

static void apply(kt_lane *lane, const equation *e, ketla_matrix x, ketla_matrix image) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_scalar scale = ketla_real(1 / e->bound);
    if (e->p->sides == 2) {
        ketla_matrix between = kt_scratch(lane, x.dtype, e->rest.rows, x.cols);
        kt_gemm(lane, scale, e->rest, x, ketla_real(0), between);
        kt_gemm(lane, scale, ketla_adjoint(e->rest), between, ketla_real(0), image);
    } else {
        kt_gemm(lane, scale, e->rest, x, ketla_real(0), image);
    }
    e->report->steps++;
    kt_scratch_release(lane, mark);
}

/* image = (1 - T / m) x, for the columns from `first` on. */
static void apply_shifted(kt_lane *lane, const equation *e, int64_t first, ketla_matrix x,
                          ketla_matrix image) {
    apply(lane, e, x, image);
    kt_scale_columns(lane, kt_rows(e->inverse_shifts_there, first, x.cols), image);
    kt_axpby(lane, ketla_real(1), x, ketla_real(-1), image);
}

static bool is_clear(const equation *e, double relative_gap) {
    return relative_gap * e->bound > CLEAR_GAP * e->p->tie;
}

/* Along a Ritz vector with the value t, the inverse of 1 - T / m exceeds 1 by t / (m - t). */
static void find_boosts(kt_lane *lane, const equation *e) {
    double *shifts = kt_host_scratch(lane, e->columns, sizeof *shifts);
    for (int64_t j = 0; j < e->columns && kt_ok(lane); j++) {
        shifts[j] = e->inverse_shifts[j] != 0 ? 1 / e->inverse_shifts[j] : INFINITY;
    }
    kt_fill(lane, 1.0, e->boosts);
    kt_scale_by(lane, e->ritz_values, ketla_transpose(e->boosts));
    kt_divide_entries(lane, (kt_divisors){shifts, -1, .x = e->ritz_values}, e->boosts);
}

/* Returns false if a Ritz value already reaches the bound. */
static bool find_leading_pairs(kt_lane *lane, equation *e, int64_t count) {
    ketla_dtype dtype = e->rest.dtype;
    e->leading = kt_scratch(lane, dtype, e->rest.cols, count);
    e->boosts = kt_scratch(lane, dtype, count, e->columns);
    e->ritz_values = kt_host_scratch(lane, count, sizeof *e->ritz_values);
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix basis = kt_scratch(lane, dtype, e->rest.cols, count);
    ketla_matrix image = kt_scratch(lane, dtype, e->rest.cols, count);
    kt_random(lane, KETLA_RANDOM_UNIFORM, 1, basis);
    apply(lane, e, basis, image);
    for (int step = 0; step < POWER_STEPS; step++) {
        kt_find_basis(lane, image, basis, NULL);
        if (step == POWER_STEPS - 1) {
            kt_sharpen_basis(lane, basis);
        }
        apply(lane, e, basis, image);
    }
    ketla_matrix projected = kt_new_product(lane, ketla_adjoint(basis), image);
    ketla_matrix rotation = kt_scratch(lane, dtype, count, count);
    if (kt_ok(lane)) {
        kt_single_eigh(lane, (ketla_eigh_options)KETLA_EIGH_OPTIONS_INIT, true, projected,
                       ketla_vector(KETLA_F64, e->ritz_values, count), &rotation,
                       &(ketla_report){0});
    }
    kt_multiply(lane, basis, rotation, e->leading);
    kt_scratch_release(lane, mark);
    if (!kt_ok(lane) || !is_clear(e, 1 - fmax(-e->ritz_values[0], e->ritz_values[count - 1]))) {
        return false;
    }
    find_boosts(lane, e);
    return true;
}

static void precondition(kt_lane *lane, const equation *e, int64_t first, ketla_matrix residual,
                         ketla_matrix result) {
    ketla_matrix components = kt_new_product(lane, ketla_adjoint(e->leading), residual);
    kt_multiply_entries(lane, kt_columns(e->boosts, first, residual.cols), components);
    kt_copy(lane, residual, result);
    kt_add_product(lane, e->leading, components, result);
}

/* The matrices have a column, and the arrays an entry, for each column of the equation. A direction
 * is held times its last step's length. */
typedef struct iteration {
    ketla_matrix solution, residual, direction, work;
    double *goals, *energies; /* r^H M r, for the preconditioner M; 0 once a column is done */
    double *lengths, *factors;
    int64_t first; /* the columns before it are done */
} iteration;

static ketla_matrix active(const iteration *it, ketla_matrix a) {
    return kt_columns(a, it->first, a.cols - it->first);
}

/* direction = M r + (the ratio of the energies) direction. */
static void turn(kt_lane *lane, const equation *e, iteration *it, bool is_first) {
    precondition(lane, e, it->first, active(it, it->residual), active(it, it->work));
    const ketla_scalar *dots = kt_dot_columns(lane, active(it, it->residual), active(it, it->work));
    for (int64_t j = it->first; j < e->columns && kt_ok(lane); j++) {
        double energy = dots[j - it->first].re;
        if (is_first) {
            it->goals[j] = pow(4 * kt_epsilon(e->rest.dtype), 2) * energy;
        }
        bool goes_on = is_first || it->energies[j] != 0;
        it->factors[j] = goes_on && !is_first ? energy / it->energies[j] / it->lengths[j] : 0;
        it->energies[j] = !goes_on || energy <= it->goals[j] ? 0 : energy;
    }
    while (kt_ok(lane) && it->first < e->columns && it->energies[it->first] == 0) {
        it->first++;
    }
    kt_scale_by(lane, it->factors + it->first, active(it, it->direction));
    kt_add(lane, 1, active(it, it->work), active(it, it->direction));
}

/* Returns false if a column proves not to be positive definite. */
static bool advance(kt_lane *lane, const equation *e, iteration *it) {
    ketla_matrix direction = active(it, it->direction);
    ketla_matrix image = active(it, it->work);
    apply_shifted(lane, e, it->first, direction, image);
    const ketla_scalar *dots = kt_dot_columns(lane, direction, image);
    for (int64_t j = it->first; j < e->columns && kt_ok(lane); j++) {
        double curvature = dots[j - it->first].re;
        if (it->energies[j] != 0 && !(curvature > 0)) {
            return false;
        }
        it->lengths[j] = it->energies[j] != 0 ? it->energies[j] / curvature : 0;
    }
    ketla_matrix lengths = kt_scratch(lane, image.dtype, image.cols, 1);
    kt_load(lane, ketla_vector(KETLA_F64, it->lengths + it->first, image.cols), lengths);
    kt_scale_columns(lane, lengths, direction);
    kt_scale_columns(lane, lengths, image);
    kt_add(lane, 1, direction, active(it, it->solution));
    kt_add(lane, -1, image, active(it, it->residual));
    return kt_ok(lane);
}

static bool iterate(kt_lane *lane, const equation *e, ketla_matrix right, ketla_matrix solution) {
    double *numbers = kt_host_scratch(lane, 4 * e->columns, sizeof *numbers);
    if (!kt_ok(lane)) {
        return false;
    }
    iteration it = {solution,
                    kt_new_copy(lane, right),
                    kt_scratch(lane, right.dtype, right.rows, right.cols),
                    kt_scratch(lane, right.dtype, right.rows, right.cols),
                    numbers,
                    numbers + e->columns,
                    numbers + 2 * e->columns,
                    numbers + 3 * e->columns,
                    0};
    kt_fill(lane, 0.0, it.solution);
    kt_fill(lane, 0.0, it.direction);
    bool going = true;
    for (int step = 0; step < MOST_STEPS && going && kt_progress(lane, "derivative", 0.0); step++) {
        kt_mark mark = kt_scratch_mark(lane);
        turn(lane, e, &it, step == 0);
        going = it.first < e->columns && advance(lane, e, &it);
        kt_scratch_release(lane, mark);
    }
    return kt_ok(lane) && it.first == e->columns;
}

/* A probe's solution less its right side lies mostly along the values nearest to the shift, so that
 * its Rayleigh quotient estimates their relative gap. */
static bool has_gap(kt_lane *lane, const equation *e, ketla_matrix right, ketla_matrix solution) {
    int64_t first = e->columns - e->probes;
    ketla_matrix excess = kt_columns(solution, first, e->probes);
    ketla_matrix image = kt_columns(right, first, e->probes);
    kt_add(lane, -1, image, excess);
    apply_shifted(lane, e, first, excess, image);
    const ketla_scalar *squares = kt_dot_columns(lane, excess, excess);
    const ketla_scalar *curvatures = kt_dot_columns(lane, excess, image);
    for (int64_t j = 0; j < e->probes && kt_ok(lane); j++) {
        if (squares[j].re != 0 && !is_clear(e, curvatures[j].re / squares[j].re)) {
            return false;
        }
    }
    return kt_ok(lane);
}

bool kt_iterate_sylvester(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                          double bound, ketla_matrix right, ketla_report *report) {
    int64_t probes = p->sides == 1 ? 2 : 1;
    equation e = {p, b->rest, bound, b->rank + probes, probes, .report = report};
    e.inverse_shifts = kt_host_scratch(lane, e.columns, sizeof *e.inverse_shifts);
    for (int64_t j = 0; j < e.columns && kt_ok(lane); j++) {
        double value = j < b->rank ? b->values[j] : j == b->rank ? bound : -bound;
        e.inverse_shifts[j] = fabs(value) >= bound ? pow(bound / value, p->sides) : 0;
    }
    e.inverse_shifts_there = kt_scratch(lane, p->dtype, e.columns, 1);
    kt_load(lane, ketla_vector(KETLA_F64, e.inverse_shifts, e.columns), e.inverse_shifts_there);
    int64_t discarded = kt_min(b->rest.rows, b->rest.cols) - b->rank;
    if (!find_leading_pairs(lane, &e, kt_min(b->rank + SPARE_PAIRS, discarded))) {
        return false;
    }
    ketla_matrix extended = kt_scratch(lane, p->dtype, right.rows, e.columns);
    ketla_matrix solution = kt_scratch(lane, p->dtype, right.rows, e.columns);
    kt_copy(lane, right, kt_columns(extended, 0, b->rank));
    kt_random(lane, KETLA_RANDOM_NORMAL, 2, kt_columns(extended, b->rank, probes));
    if (!iterate(lane, &e, extended, solution) || !has_gap(lane, &e, extended, solution)) {
        return false;
    }
    kt_scale_columns(lane, e.inverse_shifts_there, solution);
    kt_copy_part(lane, KT_ALL, pow(bound, -p->sides), kt_columns(solution, 0, b->rank), right);
    return true;
}
