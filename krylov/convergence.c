/* A residual that is small beside the operator's norm is not enough. The value may be far smaller
 * than the norm, and a large multiplet may hide a neighbour that has little weight in the start. So
 * a run that has converged is sharpened, until its residuals rule out both or its values stop
 * moving. */
#include <math.h>

#include "krylov/search.h"

enum {
    TIE_EPSILONS = 64,
    NOISE_EPSILONS = 8, /* of the scale: a smaller value is zero to rounding */
    MOST_GAPS_IN_SCALE = 256,
    LEAST_SHARPENING = 8
};

double kt_scale_of(const kt_pair_search *s, double complex value) {
    return fmin(s->basis->norm, fmax(s->local_norm, cabs(value)));
}

/* The tolerance counts against the values, since the norm may be so large that all would tie. */
double kt_margin_of(const kt_pair_search *s, double complex value) {
    double scale = kt_scale_of(s, value);
    return fmax(2 * s->tolerance * (s->hermitian ? cabs(value) : fmin(scale, s->radius)),
                TIE_EPSILONS * kt_basis_epsilon(s->basis) * scale);
}

/* The error of a Hermitian value is the squared residual over the gap. A gap far below the scale is
 * the mark of a penalty term, under which a small value would pass for zero. */
bool kt_is_zero_beside_residual(const kt_pair_search *s, int64_t column) {
    double size = cabs(s->values[column]);
    double residual = s->residuals[column];
    double share = MOST_GAPS_IN_SCALE * (residual / kt_scale_of(s, size));
    return s->hermitian && size <= fmin(sqrt(s->tolerance), share) * residual;
}

static bool resolves_value(const kt_pair_search *s, int64_t column) {
    return s->residuals[column] <= sqrt(s->tolerance) * cabs(s->values[column]) ||
           kt_is_zero_beside_residual(s, column);
}

static bool is_noise(const kt_pair_search *s, int64_t column) {
    double complex value = s->values[column];
    return cabs(value) <= NOISE_EPSILONS * kt_basis_epsilon(s->basis) * kt_scale_of(s, value);
}

bool kt_may_mislead(const kt_pair_search *s, int64_t column) {
    double scale = kt_scale_of(s, s->values[column]);
    return !s->hermitian && scale > KT_LIKE_SCALE * s->radius &&
           KT_LIKE_SCALE * sqrt(s->residuals[column]) * sqrt(scale) > s->radius;
}

bool kt_has_converged(const kt_pair_search *s, int64_t column) {
    double scale = kt_scale_of(s, s->values[column]);
    return s->residuals[column] <= s->tolerance * scale &&
           ((resolves_value(s, column) && !kt_may_mislead(s, column)) ||
            (s->hermitian && is_noise(s, column)) ||
            s->residuals[column] <= KT_DEFAULT_EPSILONS * kt_basis_epsilon(s->basis) * scale);
}

/* The share of the run's start that lies along the form's cell at i. */
static double weight_of(const kt_pair_search *s, int64_t i) {
    int64_t first = i - kt_splits_cell(s->form.t, i);
    double weight = 0;
    for (int64_t j = first; j < first + kt_cell_order(s->form.t, first); j++) {
        double complex overlap = 0;
        for (int64_t k = 0; k < s->form.q.rows; k++) {
            overlap += conj(KT_AT(s->form.q, k, j)) * s->start.data[k];
        }
        weight += creal(overlap * conj(overlap));
    }
    return weight;
}

bool kt_started_well(const kt_pair_search *s) {
    return s->run.origin == KT_GIVEN_START && weight_of(s, 0) >= 0.5;
}

static bool has_sharp_residual(const kt_pair_search *s, int64_t i) {
    int64_t column = s->basis->locked + i;
    double size = cabs(s->values[column]);
    double epsilon = kt_basis_epsilon(s->basis);
    double scale = kt_scale_of(s, size);
    if (s->basis->graded && !s->hermitian) {
        return s->residuals[column] == 0; /* No residual in norm speaks for the tiny entries. */
    }
    if (kt_started_well(s)) {
        return resolves_value(s, column) || is_noise(s, column);
    }
    /* A random start has about 1/n of its weight on each eigenvector. */
    double copies = s->run.origin != KT_RANDOM_START
                        ? 1
                        : fmax(1, weight_of(s, i) * (double)s->basis->vectors.rows);
    /* In single precision, the default tolerance leaves room for a neighbour that matters. */
    bool coarse =
        kt_is_single(s->basis->vectors.dtype) && s->tolerance <= KT_DEFAULT_EPSILONS * epsilon;
    return s->residuals[column] * copies <=
           (coarse ? epsilon : s->tolerance) * fmax(size, epsilon * scale);
}

bool kt_is_sharp(kt_pair_search *s, int64_t count) {
    int64_t sharp = 0;
    while (sharp < count && has_sharp_residual(s, sharp)) {
        sharp++;
    }
    if (sharp == count) {
        return true;
    }
    /* Rounding splits a multiplet, and the residual then stalls at the width of that cluster. */
    kt_run *run = &s->run;
    int64_t steps = s->basis->steps;
    double complex last = s->values[s->basis->locked + count - 1];
    if (steps < run->deadline) {
        return false;
    }
    double noise = kt_basis_epsilon(s->basis) * kt_scale_of(s, last);
    if (run->deadline > 0 && (s->hermitian ? creal(run->mark - last) <= noise
                                           : cabs(last - run->mark) <= 2 * kt_margin_of(s, last))) {
        return true;
    }
    run->deadline = steps + kt_max(steps - run->first_step, LEAST_SHARPENING);
    run->mark = last;
    return false;
}
