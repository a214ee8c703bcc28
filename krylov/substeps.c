/* Each substep works in the Krylov space of the solution so far (Saad, 1992). */
#include "krylov/substeps.h"

#include <math.h>

#include "krylov/fixed_steps.h"

enum { LEAST_EPSILONS = 8 }; /* of |t A|: the error that rounding the operator alone can make */

typedef struct evolution {
    kt_basis *basis;
    double complex t;
    double tolerance;
    double remaining; /* as a share of t */
    kt_substeps result;
} evolution;

static double rounding_error(const kt_basis *basis, double complex t) {
    return kt_basis_epsilon(basis) * cabs(t) * basis->norm;
}

double kt_reachable_tolerance(const kt_basis *basis, double complex t) {
    return fmin(LEAST_EPSILONS * rounding_error(basis, t),
                kt_largest_error(basis->vectors.dtype) / LEAST_EPSILONS);
}

/* Whether t H is skew-Hermitian. A single entry says so only together with an imaginary t. */
static bool looks_unitary(const evolution *e) {
    const kt_basis *basis = e->basis;
    if (basis->recurrence != KT_ARNOLDI || (basis->size == 1 && creal(e->t) != 0)) {
        return creal(e->t) == 0;
    }
    double worst = 0;
    for (int64_t j = 0; j < basis->size; j++) {
        for (int64_t i = 0; i <= j; i++) {
            worst = fmax(worst,
                         cabs(e->t * KT_AT(basis->h, i, j) + conj(e->t * KT_AT(basis->h, j, i))));
        }
    }
    return worst <= fmin(1, kt_largest_error(basis->vectors.dtype) * cabs(e->t) * basis->norm);
}

/* How far the full basis must get for the end to be reached within max_steps. Spreading the
 * shortfall over the substeps errs far less than one last jump. The first half of the steps is
 * exempt, since a stiff start is slow and then gains pace. A last, smaller basis reaches about as
 * far as the square of its size. */
static double least_span(const evolution *e) {
    int64_t left = kt_steps_left(e->basis);
    double whole = 0;
    double part = modf((double)left / (double)e->basis->size, &whole);
    return left <= e->basis->steps ? e->remaining / (1 + whole + part * part) : 0;
}

/* Extends the basis until it reaches the end or is full, and gives how far it gets. */
static kt_substep find_substep(kt_lane *lane, evolution *e) {
    kt_basis *basis = e->basis;
    double leading_term = 1; /* of the error's series, which says when the end is worth trying */
    while (kt_progress(lane, "expm_multiply", 1 - e->remaining)) {
        kt_basis_extend(lane, basis);
        if (!kt_ok(lane)) {
            break;
        }
        double coupling = kt_basis_coupling(basis) * cabs(e->t);
        leading_term *= coupling * e->remaining / (double)basis->size;
        bool full = kt_steps_left(basis) == 0 || basis->size == basis->capacity ||
                    kt_basis_coupling(basis) == 0;
        kt_demand demand = {fmax(e->tolerance, kt_reachable_tolerance(basis, e->t)),
                            1 - e->remaining, kt_log_length(e->result.solution.length),
                            &e->result.profile};
        if (full || coupling <= demand.rate || leading_term <= demand.rate * e->remaining) {
            kt_mark mark = kt_scratch_mark(lane);
            kt_substep found = kt_propagate(lane, basis, e->t, e->remaining, demand);
            if (full && found.span < least_span(e)) {
                e->result.hurried = true;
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
        kt_basis_recombine(lane, e->basis, 0, found.u);
        e->result.unitary = e->result.unitary && looks_unitary(e);
        e->remaining = fmax(0, e->remaining - found.span);
        e->result.truncation += found.error;
        e->result.solution.length = kt_length_product(e->result.solution.length, found.growth);
    }
    kt_scratch_release(lane, mark);
}

kt_substeps kt_take_substeps(kt_lane *lane, kt_basis *basis, double complex t, double tolerance) {
    evolution e = {basis, t, tolerance, 1, .result.unitary = true};
    kt_scaled_vector *solution = &e.result.solution;
    *solution =
        (kt_scaled_vector){kt_columns(basis->vectors, 0, 1), kt_basis_start(lane, basis, "x")};
    e.result.profile.lengths[0] = kt_log_length(solution->length);
    while (kt_ok(lane) && solution->length.mantissa > 0 && e.remaining > 0) {
        take_substep(lane, &e);
        if (e.remaining > 0) {
            solution->length =
                kt_length_product(solution->length, kt_basis_start(lane, basis, "x"));
        }
    }
    e.result.rounding = rounding_error(basis, t);
    return e.result;
}

kt_substeps kt_take_one_substep(kt_lane *lane, kt_basis *basis, double complex t) {
    kt_substeps result = {
        .solution = {kt_columns(basis->vectors, 0, 1), kt_basis_start(lane, basis, "x")}};
    if (result.solution.length.mantissa > 0) {
        kt_take_fixed_steps(lane, basis, 1, "expm_multiply");
    }
    if (kt_ok(lane) && basis->size > 0) {
        kt_substep found = kt_propagate(lane, basis, t, 1,
                                        (kt_demand){.rate = INFINITY, .profile = &result.profile});
        kt_basis_recombine(lane, basis, 0, found.u);
        result.truncation = found.error;
        result.rounding = rounding_error(basis, t);
        result.solution.length = kt_length_product(result.solution.length, found.growth);
    }
    return result;
}
