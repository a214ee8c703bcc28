/* The Krylov-Schur method (Stewart, 2001), which for a Hermitian operator is thick-restart Lanczos
 * (Wu and Simon, 2000).
 *
 * One Krylov space holds one copy of each eigenvalue. So the search is a series of runs: each locks
 * what it has found, and the next starts from a random vector orthogonal to that, until one has
 * nothing to add. */
#include "krylov/restart.h"

#include <math.h>

#include "core/primitives.h"
#include "krylov/schur.h"

enum {
    TIE_EPSILONS = 64,
    ALWAYS_SOLVED = 8, /* the order up to which every step solves the projected problem */
    /* Beyond it, that waits until the steps have passed so many rows for each of its entries. */
    ROWS_PER_SYMMETRIC_ENTRY = 8,
    ROWS_PER_GENERAL_ENTRY = 64
};

typedef struct search {
    kt_basis *basis;
    int64_t count;
    double tolerance;
    bool hermitian;
    bool trusted;    /* whether this run's start overlaps every eigenvector */
    double fraction; /* of the progress */

    kt_schur form; /* of H from some column on, with room for all of it */
    /* By column of the basis. Those past the locked ones belong to the form. */
    double complex *values;
    double *residuals;
    /* By locked value: the logarithm of this run's polynomial there, but for the form's roots. */
    double *gains;
} search;

double kt_tie_width(ketla_dtype dtype, double tolerance) {
    return fmax(2 * tolerance, TIE_EPSILONS * kt_epsilon(dtype));
}

static double margin_of(const search *s) {
    return kt_tie_width(s->basis->vectors.dtype, s->tolerance) * s->basis->norm;
}

static bool precedes(const search *s, double complex first, double complex second) {
    return s->hermitian ? creal(first) < creal(second) - margin_of(s)
                        : kt_dominates(first, second, margin_of(s));
}

static bool has_converged(const search *s, int64_t column) {
    return s->residuals[column] <= s->tolerance * s->basis->norm;
}

/* Sets the form and the values for the block of H from `first` on. The two values of a conjugate
 * pair stand or fall together, so both are listed as the upper one. */
static void solve_block(kt_lane *lane, search *s, int64_t first) {
    kt_basis *basis = s->basis;
    int64_t order = basis->size - first;
    s->form.t = kt_small_block(s->form.t, 0, 0, order, order);
    s->form.q = kt_small_block(s->form.q, 0, 0, order, order);
    kt_small t = s->form.t;
    kt_small_copy(1, kt_small_block(basis->h, first, first, order, order), t);
    double unit = ldexp(1, kt_small_normalize(t));
    if (s->hermitian) {
        kt_symmetric_schur(lane, s->form);
    } else {
        kt_general_schur(lane, s->form);
        kt_sort_schur(s->form, margin_of(s) / unit);
    }
    for (int64_t i = 0; i < order; i++) {
        s->values[first + i] = unit * kt_schur_value(t, i - kt_splits_block(t, i));
        basis->norm = fmax(basis->norm, cabs(s->values[first + i]));
    }
    kt_small_copy(unit, t, t);
}

static void find_ritz_pairs(kt_lane *lane, search *s) {
    solve_block(lane, s, s->basis->locked);
    kt_small q = s->form.q;
    for (int64_t i = 0; i < q.cols; i++) {
        int64_t first = i - kt_splits_block(s->form.t, i);
        kt_small last_row =
            kt_small_block(q, q.rows - 1, first, 1, kt_block_order(s->form.t, first));
        s->residuals[s->basis->locked + i] = kt_basis_coupling(s->basis) * kt_small_norm(last_row);
    }
}

static int64_t whole_blocks(const search *s, int64_t count) {
    return count + kt_splits_block(s->form.t, count);
}

/* How many of the run's values belong in the result. */
static int64_t count_wanted(const search *s) {
    int64_t locked = s->basis->locked;
    int64_t wanted = 0;
    for (int64_t ahead = 0; wanted < s->form.t.rows; wanted++) {
        while (ahead < locked && !precedes(s, s->values[locked + wanted], s->values[ahead])) {
            ahead++;
        }
        if (ahead + wanted >= s->count) {
            break;
        }
    }
    return whole_blocks(s, wanted);
}

static int64_t count_converged(const search *s) {
    int64_t count = 0;
    while (count < s->form.t.rows && has_converged(s, s->basis->locked + count)) {
        count++;
    }
    return count;
}

/* Whether the value after the wanted ones may yet tie with the last in modulus and go before it, as
 * 1 does beside -1. */
static bool has_rival(const search *s, int64_t wanted) {
    int64_t next = s->basis->locked + wanted;
    if (s->hermitian || next == s->basis->size || has_converged(s, next)) {
        return false;
    }
    double complex last = s->values[next - 1];
    return cabs(s->values[next]) + s->residuals[next] >= cabs(last) &&
           creal(s->values[next]) > creal(last);
}

/* The logarithm of the size at x of the monic polynomial with the form's roots from `first` on. */
static double log_polynomial(const search *s, int64_t first, double complex x) {
    double sum = 0;
    for (int64_t i = first; i < s->form.t.rows; i++) {
        double complex root = s->values[s->basis->locked + i];
        sum += log(cabs(x - (kt_splits_block(s->form.t, i) ? conj(root) : root)));
    }
    return sum;
}

/* v is a polynomial in A times the run's start, and has unit length. Where that polynomial is huge,
 * the start has next to nothing of any eigenvector, and for a random start that means there is
 * none. This spares converging on a value that is not wanted. */
static bool excludes_copies(const search *s) {
    ketla_matrix vectors = s->basis->vectors;
    double enough = log((double)vectors.rows / kt_epsilon(vectors.dtype)) / 2;
    for (int64_t i = 0; i < s->basis->locked; i++) {
        if (!(s->gains[i] + log_polynomial(s, 0, s->values[i]) > enough)) {
            return false;
        }
    }
    return true;
}

static void keep_leading(kt_lane *lane, search *s, int64_t first, int64_t count) {
    kt_basis_compress(lane, s->basis, first, kt_small_block(s->form.q, 0, 0, s->form.q.rows, count),
                      s->form.t);
}

static void restart(kt_lane *lane, search *s, int64_t wanted) {
    kt_basis *basis = s->basis;
    int64_t room = basis->capacity - basis->locked;
    int64_t kept = kt_min(room - 1, kt_max(1, wanted + (room - wanted) * 2 / 5));
    kept = whole_blocks(s, kept) < room ? whole_blocks(s, kept) : kept - 1;
    for (int64_t i = 0; i < basis->locked; i++) {
        s->gains[i] += log_polynomial(s, kept, s->values[i]);
    }
    ketla_matrix next = kt_basis_next(basis);
    keep_leading(lane, s, basis->locked, kept);
    kt_copy(lane, next, kt_basis_next(basis));
}

/* Merges the run's leading pairs with the locked ones, and keeps the best. */
static void lock(kt_lane *lane, search *s, int64_t count) {
    kt_basis *basis = s->basis;
    keep_leading(lane, s, basis->locked, count);
    if (basis->locked == 0 || count == 0) {
        return;
    }
    kt_mark mark = kt_scratch_mark(lane);
    double *residuals = kt_host_scratch(lane, basis->size, sizeof *residuals);
    if (kt_ok(lane)) {
        solve_block(lane, s, 0);
        int64_t kept = whole_blocks(s, kt_min(s->count, basis->size));
        for (int64_t j = 0; j < kept; j++) {
            residuals[j] = 0;
            for (int64_t i = 0; i < basis->size; i++) {
                residuals[j] = fmax(residuals[j], cabs(KT_AT(s->form.q, i, j)) * s->residuals[i]);
            }
        }
        for (int64_t j = 0; j < kept; j++) {
            s->residuals[j] = residuals[j];
        }
        keep_leading(lane, s, 0, kept);
    }
    kt_scratch_release(lane, mark);
}

static double worst_residual(const search *s, int64_t count) {
    double worst = 0;
    for (int64_t i = 0; i < count; i++) {
        worst = fmax(worst, s->residuals[i]);
    }
    return worst > 0 ? worst / s->basis->norm : 0;
}

static bool is_time_to_solve(const search *s, int64_t steps) {
    const kt_basis *basis = s->basis;
    int64_t order = basis->size - basis->locked;
    int64_t rows = s->hermitian ? ROWS_PER_SYMMETRIC_ENTRY : ROWS_PER_GENERAL_ENTRY;
    return order <= ALWAYS_SOLVED || basis->size == basis->capacity ||
           basis->steps == basis->max_steps ||
           kt_basis_coupling(basis) <= s->tolerance * basis->norm ||
           steps * basis->vectors.rows / rows >= order * order;
}

/* Takes steps until the Ritz pairs are worth finding anew, and finds them. */
static bool advance(kt_lane *lane, search *s) {
    kt_basis *basis = s->basis;
    int64_t steps = 0;
    do {
        s->fraction = fmax(s->fraction, (double)basis->steps / (double)basis->max_steps);
        if (kt_progress(lane, s->hermitian ? "lanczos" : "arnoldi", s->fraction)) {
            kt_basis_extend(lane, basis);
        }
        for (int64_t i = 0; i < basis->locked && kt_ok(lane); i++) {
            s->gains[i] -= log(fmax(kt_basis_coupling(basis), DBL_TRUE_MIN));
        }
    } while (kt_ok(lane) && !is_time_to_solve(s, ++steps));
    if (kt_ok(lane)) {
        find_ritz_pairs(lane, s);
    }
    return kt_ok(lane);
}

/* The first run's residuals fall about geometrically, and as a rule it is most of the work. */
static void note_progress(search *s, int64_t wanted) {
    double worst = fmax(worst_residual(s, s->basis->locked + wanted), s->tolerance);
    s->fraction = fmax(s->fraction, (s->count > 1 ? 0.7 : 1) * log(worst) / log(s->tolerance));
}

/* Runs until the wanted pairs have converged, or as many as leave room for a restart, and locks
 * them. Gives whether the search is complete. */
static bool run(kt_lane *lane, search *s) {
    kt_basis *basis = s->basis;
    int64_t most = kt_max(1, basis->capacity - basis->locked - (s->hermitian ? 1 : 2));
    while (advance(lane, s)) {
        int64_t wanted = count_wanted(s);
        int64_t converged = count_converged(s);
        bool exhausted = basis->steps == basis->max_steps;
        bool settled = wanted == 0 ? converged > 0 || excludes_copies(s)
                                   : converged >= wanted && (exhausted || !has_rival(s, wanted));
        note_progress(s, wanted);
        if (settled || exhausted || (converged >= most && basis->size == basis->capacity)) {
            double complex best = s->values[basis->locked];
            bool spans_all = basis->size == basis->vectors.rows;
            lock(lane, s, exhausted ? wanted : kt_min(wanted, converged));
            return settled && basis->size >= s->count &&
                   (wanted == 0 || spans_all ||
                    (s->trusted && !precedes(s, best, s->values[s->count - 1])));
        }
        if (basis->size == basis->capacity) {
            restart(lane, s, wanted);
        }
    }
    return false;
}

kt_search_result kt_search_pairs(kt_lane *lane, kt_basis *basis, int64_t count, double tolerance,
                                 bool random_start) {
    int64_t capacity = basis->capacity;
    search s = {.basis = basis,
                .count = count,
                .tolerance = tolerance,
                .hermitian = basis->recurrence != KT_ARNOLDI,
                .trusted = random_start || count == 1,
                .form.real = !ketla_dtype_is_complex(basis->vectors.dtype)};
    s.form.t = kt_small_zeros(lane, capacity, capacity);
    s.form.q = kt_small_zeros(lane, capacity, capacity);
    s.values = kt_host_scratch(lane, capacity, sizeof *s.values);
    s.residuals = kt_host_scratch(lane, capacity, sizeof *s.residuals);
    s.gains = kt_host_scratch(lane, capacity, sizeof *s.gains);

    kt_search_result result = {.complete = run(lane, &s)};
    while (kt_ok(lane) && !result.complete && basis->steps < basis->max_steps) {
        kt_basis_start_randomly(lane, basis);
        s.trusted = true;
        for (int64_t i = 0; i < basis->locked; i++) {
            s.gains[i] = 0;
        }
        result.complete = run(lane, &s);
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        result.converged += has_converged(&s, i);
    }
    result.residual = kt_ok(lane) ? worst_residual(&s, count) : 0;
    return result;
}
