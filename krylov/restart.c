/* The Krylov-Schur method (Stewart, 2001), which for a Hermitian operator is thick-restart Lanczos
 * (Wu and Simon, 2000).
 *
 * One run may miss values: its space holds one copy of each, a start may have nothing of them, and
 * a restart may filter one out whose modulus nearly ties. So the search is a series of runs. Each
 * locks what it has found, and the next starts from a random vector orthogonal to that, until one
 * shows that there is nothing to add. */
#include <math.h>

#include "core/primitives.h"
#include "krylov/search.h"

enum {
    ALWAYS_SOLVED = 8, /* the order up to which every step solves the projected problem */
    /* Beyond it, that waits until the steps have passed so many rows for each of its entries. */
    ROWS_PER_SYMMETRIC_ENTRY = 8,
    ROWS_PER_GENERAL_ENTRY = 64,
    CLOSING_EPSILONS = 64, /* of the norm: a smaller coupling is that of an invariant subspace */
    /* Arnoldi's random starts are multiplied so often by the operator. That gives their entries the
     * sizes of an eigenvector's, however the rows are scaled. */
    GRADING_POWERS = 3,
    /* A limit up to this leaves no room for a check, and asks for an update of the start. */
    FEW_STEPS = 100,
    PATIENCE = 12 /* Arnoldi enlarges a basis once a run has taken so many times its steps */
};

static bool precedes(const kt_pair_search *s, double complex first, double complex second) {
    double margin = kt_margin_of(s, second);
    return s->hermitian ? creal(first) < creal(second) - margin
                        : kt_dominates(first, second, margin);
}

/* Sets the form and the values for the window of H from `first` on. */
static void solve_window(kt_lane *lane, kt_pair_search *s, int64_t first) {
    kt_basis *basis = s->basis;
    int64_t order = basis->size - first;
    s->form.t = kt_small_window(s->form.t, 0, 0, order, order);
    s->form.q = kt_small_window(s->form.q, 0, 0, order, order);
    kt_small t = s->form.t;
    kt_small_copy(1, kt_small_window(basis->h, first, first, order, order), t);
    double unit = ldexp(1, kt_small_normalize(t));
    s->form.scale = fmin(1, s->local_norm / unit);
    if (s->hermitian) {
        kt_symmetric_schur(lane, s->form);
    } else {
        kt_general_schur(lane, s->form);
        s->radius = first > 0 ? cabs(s->values[0]) : 0;
        for (int64_t i = 0; i < order; i++) {
            s->radius = fmax(s->radius, unit * cabs(kt_schur_value(t, i)));
        }
        kt_sort_schur(s->form, kt_margin_of(s, 0) / unit);
    }
    for (int64_t i = 0; i < order; i++) {
        s->values[first + i] = unit * kt_schur_value(t, i);
        basis->norm = fmax(basis->norm, cabs(s->values[first + i]));
    }
    kt_small_copy(unit, t, t);
}

static void find_ritz_pairs(kt_lane *lane, kt_pair_search *s) {
    solve_window(lane, s, s->basis->locked);
    kt_small q = s->form.q;
    for (int64_t i = 0; i < q.cols; i++) {
        int64_t first = i - kt_splits_cell(s->form.t, i);
        kt_small last_row =
            kt_small_window(q, q.rows - 1, first, 1, kt_cell_order(s->form.t, first));
        s->residuals[s->basis->locked + i] = kt_basis_coupling(s->basis) * kt_small_norm(last_row);
    }
}

static int64_t whole_cells(const kt_pair_search *s, int64_t count) {
    return count + kt_splits_cell(s->form.t, count);
}

/* The two values of a real operator's conjugate pair stand or fall together, as the upper one. */
static double complex ranked_value(const kt_pair_search *s, int64_t column) {
    double complex value = s->values[column];
    return s->form.real && cimag(value) < 0 ? conj(value) : value;
}

/* How many of the run's values belong in the result. */
static int64_t count_wanted(const kt_pair_search *s) {
    int64_t locked = s->basis->locked;
    int64_t wanted = 0;
    for (int64_t ahead = 0; wanted < s->form.t.rows; wanted++) {
        while (ahead < locked - s->outliers &&
               !precedes(s, ranked_value(s, locked + wanted), ranked_value(s, ahead))) {
            ahead++;
        }
        if (ahead + wanted >= s->count) {
            break;
        }
    }
    return whole_cells(s, wanted);
}

/* Huge values would swamp smaller ones with their rounding errors, so they are locked first, if
 * the steps suffice for another run. */
static int64_t count_alike(const kt_pair_search *s, int64_t wanted) {
    if (kt_steps_left(s->basis) < s->count) {
        return wanted;
    }
    const double complex *values = &s->values[s->basis->locked];
    double least = kt_largest_error(s->basis->vectors.dtype) * cabs(values[0]);
    int64_t count = 0;
    while (count < wanted && kt_scale_of(s, values[count]) >= least) {
        count++;
    }
    return count;
}

static int64_t count_converged(const kt_pair_search *s) {
    int64_t count = 0;
    while (count < s->form.t.rows && kt_has_converged(s, s->basis->locked + count)) {
        count++;
    }
    return count;
}

/* Whether the value after the wanted ones may yet tie with the last in modulus and go before it, as
 * 1 does beside -1. */
static bool has_rival(const kt_pair_search *s, int64_t wanted) {
    int64_t next = s->basis->locked + wanted;
    if (s->hermitian || next == s->basis->size || kt_has_converged(s, next)) {
        return false;
    }
    double complex last = s->values[next - 1];
    return cabs(s->values[next]) + s->residuals[next] >= cabs(last) &&
           creal(s->values[next]) > creal(last);
}

/* A Ritz value that has nearly converged on the watch's circle makes a dip in the polynomial that
 * is too narrow for the watch to see. */
static bool has_value_near_border(const kt_pair_search *s) {
    double radius = cabs(s->values[s->count - 1]);
    double nearly = kt_largest_error(s->basis->vectors.dtype) * radius;
    for (int64_t i = s->basis->locked; i < s->basis->size; i++) {
        if (!kt_has_converged(s, i) && s->residuals[i] < nearly &&
            cabs(s->values[i]) + KT_LIKE_SCALE * s->residuals[i] >= radius) {
            return true;
        }
    }
    return false;
}

/* Whether the run's space is invariant to rounding. A loose tolerance would not do, since powers of
 * an operator far from normal turn any start nearly into one eigenvector. */
static bool has_closed(const kt_pair_search *s) {
    double noise = KT_DEFAULT_EPSILONS * kt_basis_epsilon(s->basis) * s->basis->norm;
    return kt_basis_coupling(s->basis) <= noise * sqrt((double)s->form.t.rows);
}

/* For a run that has no value for the result: whether it shows that there is none. */
static bool excludes_more(kt_pair_search *s, int64_t converged) {
    const double complex *values = &s->values[s->basis->locked];
    if (converged == s->form.t.rows && (s->hermitian ? kt_is_sharp(s, 1) : has_closed(s))) {
        return true;
    }
    if (s->hermitian) {
        return kt_watch_is_clear(&s->watch, values, s->form.t.rows) ||
               (converged > 0 && kt_is_sharp(s, 1));
    }
    for (int64_t i = 0; i < converged; i++) {
        kt_watch_clear_near(&s->watch, values[i], 2 * kt_margin_of(s, values[i]));
    }
    return !has_value_near_border(s) && kt_watch_is_clear(&s->watch, values, s->form.t.rows);
}

static void keep_leading(kt_lane *lane, kt_pair_search *s, int64_t first, int64_t count) {
    kt_basis_compress(lane, s->basis, first,
                      kt_small_window(s->form.q, 0, 0, s->form.q.rows, count), s->form.t);
}

/* Follows the run's start into the columns that a restart keeps. */
static void turn_start(kt_pair_search *s, int64_t kept) {
    kt_small turned = kt_small_window(s->start, 0, 1, s->start.rows, 1);
    for (int64_t j = 0; j < turned.rows; j++) {
        turned.data[j] = 0;
        for (int64_t i = 0; i < s->form.q.rows && j < kept; i++) {
            turned.data[j] += conj(KT_AT(s->form.q, i, j)) * s->start.data[i];
        }
    }
    kt_small_copy(1, turned, kt_small_window(s->start, 0, 0, turned.rows, 1));
}

static void restart(kt_lane *lane, kt_pair_search *s, int64_t wanted) {
    kt_basis *basis = s->basis;
    int64_t room = basis->capacity - basis->locked;
    int64_t kept = kt_min(room - 1, kt_max(1, wanted + (room - wanted) * 2 / 5));
    kept = whole_cells(s, kept) < room ? whole_cells(s, kept) : kept - 1;
    kt_watch_add_roots(&s->watch, &s->values[basis->locked + kept], room - kept);
    turn_start(s, kept);
    ketla_matrix next = kt_basis_next(basis);
    keep_leading(lane, s, basis->locked, kept);
    kt_copy(lane, next, kt_basis_next(basis));
}

/* Keeps the leading cells of the form of all of H, and the outliers at its end. */
static void keep_best(kt_lane *lane, kt_pair_search *s) {
    int64_t size = s->basis->size;
    int64_t best = whole_cells(s, kt_min(s->count, size - s->outliers));
    kt_mark mark = kt_scratch_mark(lane);
    double *residuals = kt_host_scratch(lane, size, sizeof *residuals);
    for (int64_t j = 0; j < best + s->outliers && kt_ok(lane); j++) {
        if (j >= best) {
            int64_t from = size - s->outliers + j - best;
            kt_small_copy(1, kt_small_window(s->form.q, 0, from, size, 1),
                          kt_small_window(s->form.q, 0, j, size, 1));
            s->values[j] = KT_AT(s->form.t, j, j) = KT_AT(s->form.t, from, from);
        }
        residuals[j] = 0;
        for (int64_t i = 0; i < size; i++) {
            residuals[j] = fmax(residuals[j], cabs(KT_AT(s->form.q, i, j)) * s->residuals[i]);
        }
    }
    for (int64_t j = 0; j < best + s->outliers && kt_ok(lane); j++) {
        s->residuals[j] = residuals[j];
    }
    keep_leading(lane, s, 0, best + s->outliers);
    kt_scratch_release(lane, mark);
}

/* Merges the run's leading pairs with the locked ones, and keeps the best. */
static void lock(kt_lane *lane, kt_pair_search *s, int64_t count) {
    kt_basis *basis = s->basis;
    if (!s->hermitian) {
        s->condition =
            fmax(s->condition, kt_schur_condition(lane, s->form.t, count, kt_margin_of(s, 0)));
    }
    keep_leading(lane, s, basis->locked, count);
    if (basis->locked > 0 && count > 0 && kt_ok(lane)) {
        solve_window(lane, s, 0);
        keep_best(lane, s);
    }
}

void kt_keep_ritz_pairs(kt_lane *lane, kt_pair_search *s) {
    find_ritz_pairs(lane, s);
    keep_leading(lane, s, 0, whole_cells(s, s->count));
}

static bool is_time_to_solve(const kt_pair_search *s, int64_t steps) {
    const kt_basis *basis = s->basis;
    int64_t order = basis->size - basis->locked;
    int64_t rows = s->hermitian ? ROWS_PER_SYMMETRIC_ENTRY : ROWS_PER_GENERAL_ENTRY;
    return order <= ALWAYS_SOLVED || basis->size == basis->capacity || kt_steps_left(basis) == 0 ||
           kt_basis_coupling(basis) <= s->tolerance * kt_scale_of(s, 0) ||
           steps * basis->vectors.rows / rows >= order * order;
}

static bool report_progress(kt_lane *lane, kt_pair_search *s) {
    s->fraction = fmax(s->fraction, (double)s->basis->steps / (double)s->basis->max_steps);
    return kt_progress(lane, s->hermitian ? "lanczos" : "arnoldi", s->fraction);
}

/* Takes steps until the Ritz pairs are worth finding anew, and finds them. */
static bool advance(kt_lane *lane, kt_pair_search *s) {
    int64_t steps = 0;
    do {
        report_progress(lane, s);
        kt_basis_extend(lane, s->basis);
        if (kt_ok(lane)) {
            s->run.least_coupling = fmin(s->run.least_coupling, kt_basis_coupling(s->basis));
            kt_watch_divide(&s->watch, kt_basis_coupling(s->basis));
        }
    } while (kt_ok(lane) && !is_time_to_solve(s, ++steps));
    if (kt_ok(lane)) {
        find_ritz_pairs(lane, s);
    }
    return kt_ok(lane);
}

/* The first run's residuals fall about geometrically, and as a rule it is most of the work. */
static void note_progress(kt_pair_search *s, int64_t wanted) {
    double worst = s->tolerance;
    for (int64_t i = 0; i < s->basis->locked + wanted; i++) {
        worst = fmax(worst, s->residuals[i] / s->basis->norm);
    }
    s->fraction = fmax(s->fraction, 0.7 * log(worst) / log(s->tolerance));
}

static bool is_full(const kt_pair_search *s) {
    return s->basis->size - s->outliers >= s->count;
}

static bool has_few_steps(const kt_pair_search *s) {
    return s->basis->max_steps <= FEW_STEPS;
}

/* Whether a run that has converged on values for the result ends the search. No run from the
 * caller's start can show that there is no better value: lowering one whose vector is orthogonal to
 * the run's space would change none of its numbers. So that start is believed only on request, or
 * in a few steps, if it was close to the result without being an eigenvector already. */
static bool needs_no_check(const kt_pair_search *s) {
    const kt_basis *basis = s->basis;
    if (s->trust_start || basis->size == basis->vectors.rows) {
        return true;
    }
    return has_few_steps(s) && s->count == 1 && kt_started_well(s) &&
           s->run.least_coupling > CLOSING_EPSILONS * kt_basis_epsilon(basis) * basis->norm;
}

/* Locks the run's wanted pairs, which have converged. Returns whether the search is complete. */
static bool conclude(kt_lane *lane, kt_pair_search *s, int64_t count, int64_t wanted) {
    double complex best = s->values[s->basis->locked];
    bool sure = needs_no_check(s);
    lock(lane, s, count);
    /* A Hermitian run finds the lowest distinct values, so only copies can be missing. */
    return count == wanted && is_full(s) &&
           (wanted == 0 || sure ||
            (s->hermitian && s->run.origin == KT_RANDOM_START &&
             !precedes(s, best, s->values[s->count - 1])));
}

/* Restarts that choose among many like moduli may never settle. A larger basis holds them all, and
 * failing that, the next run starts with more plain powers, which favour none. */
static bool gives_up(kt_lane *lane, kt_pair_search *s, int64_t wanted) {
    int64_t taken = s->basis->steps - s->run.first_step;
    return !s->hermitian && taken >= PATIENCE * s->basis->capacity &&
           !kt_search_grow(lane, s, 2 * s->basis->capacity) && wanted == 0 &&
           taken >= s->run.first_step / 2;
}

typedef enum outcome { COMPLETE, INCOMPLETE, STALLED } outcome;

/* Runs until the wanted pairs have converged, or as many as leave room for a restart. */
static outcome run(kt_lane *lane, kt_pair_search *s) {
    kt_basis *basis = s->basis;
    while (advance(lane, s)) {
        int64_t wanted = count_wanted(s);
        int64_t alike = count_alike(s, wanted);
        int64_t converged = count_converged(s);
        int64_t most = kt_max(1, basis->capacity - basis->locked - (s->hermitian ? 1 : 2));
        bool exhausted = kt_steps_left(basis) == 0;
        bool full = basis->size == basis->capacity;
        note_progress(s, wanted);
        if (wanted == 0 ? excludes_more(s, converged)
                        : converged >= alike &&
                              (exhausted || (!has_rival(s, alike) && kt_is_sharp(s, alike)))) {
            return conclude(lane, s, alike, wanted) ? COMPLETE : INCOMPLETE;
        }
        if (exhausted || (full && wanted > most && converged >= most)) {
            lock(lane, s, exhausted ? wanted : kt_min(wanted, converged));
            return INCOMPLETE;
        }
        if (full && gives_up(lane, s, wanted)) {
            lock(lane, s, 0);
            return STALLED;
        }
        if (basis->size == basis->capacity) {
            restart(lane, s, wanted);
        }
    }
    return INCOMPLETE;
}

static void begin_run(kt_pair_search *s, kt_origin origin) {
    s->run = (kt_run){.origin = origin, .first_step = s->basis->steps, .least_coupling = INFINITY};
    s->basis->locked = s->basis->size;
    kt_small_set(s->start, 1);
    if (is_full(s)) {
        kt_watch_begin(&s->watch, s->basis->vectors, ranked_value(s, s->count - 1), !s->hermitian);
    }
}

static void start_randomly(kt_lane *lane, kt_pair_search *s, int64_t powers) {
    kt_basis *basis = s->basis;
    const double complex zero = 0;
    kt_basis_start_randomly(lane, basis);
    begin_run(s, KT_RANDOM_START);
    for (int64_t i = 0;
         i < powers && kt_steps_left(basis) > basis->capacity && report_progress(lane, s); i++) {
        double length = kt_basis_iterate(lane, basis, NULL);
        if (length == 0) {
            kt_basis_start_randomly(lane, basis);
            begin_run(s, KT_RANDOM_START);
            break;
        }
        kt_watch_add_roots(&s->watch, &zero, 1);
        kt_watch_divide(&s->watch, length);
        if (i >= GRADING_POWERS && kt_watch_is_clear(&s->watch, NULL, 0)) {
            break;
        }
    }
    /* One entry of a start may decide all of its powers, and a repeat must round differently. */
    if (s->repeats > 0 && powers == GRADING_POWERS && kt_ok(lane)) {
        ketla_matrix graded = kt_columns(basis->vectors, basis->size + 1, 1);
        kt_copy(lane, kt_basis_next(basis), graded);
        kt_basis_scramble(lane, basis, graded, kt_basis_next(basis));
        kt_basis_resume(lane, basis);
        begin_run(s, KT_RANDOM_START);
    }
    s->run.first_step = basis->steps;
}

/* Locks the huge values of both signs: the negative ones as results, found by runs among them. */
static void lock_huge_values(kt_lane *lane, kt_pair_search *s) {
    int64_t before = -1;
    while (s->basis->size > before && !is_full(s) && kt_lock_outliers(lane, s) && kt_ok(lane)) {
        before = s->basis->size;
        begin_run(s, KT_OUTLYING_START);
        run(lane, s);
    }
}

bool kt_search_once(kt_lane *lane, kt_pair_search *s, bool given) {
    s->watch.count = 0;
    s->condition = 1;
    s->outliers = 0;
    if (s->hermitian && !given && isfinite(s->least_outlier)) {
        lock_huge_values(lane, s);
    }
    outcome last = s->basis->size == s->basis->vectors.rows ? COMPLETE : INCOMPLETE;
    if (given && kt_ok(lane)) {
        begin_run(s, KT_GIVEN_START);
        last = run(lane, s);
        if (s->count == 1 && has_few_steps(s) && s->basis->max_steps <= s->basis->capacity) {
            return last == COMPLETE;
        }
    }
    while (kt_ok(lane) && last != COMPLETE && kt_steps_left(s->basis) > 0) {
        start_randomly(lane, s,
                       s->hermitian      ? 0
                       : last == STALLED ? s->basis->steps
                                         : GRADING_POWERS);
        last = run(lane, s);
    }
    return last == COMPLETE;
}
