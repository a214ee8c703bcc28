/* A penalty term gives a Hermitian operator a few huge eigenvalues. Each restart would throw their
 * vectors away, rounding would bring them back, and their size would swamp the projected problem.
 * So they are found by plain powers, which get even their tiny entries right, and stay locked. They
 * need only span an invariant subspace, and a sharp fall in the next vector's gain shows that they
 * do. */
#include <math.h>

#include "core/primitives.h"
#include "krylov/search.h"

enum { ROOM_FOR_RUNS = 12 };

bool kt_lock_outliers(kt_lane *lane, kt_pair_search *s) {
    kt_basis *basis = s->basis;
    kt_search_grow(lane, s, s->most_capacity);
    int64_t found = basis->size - s->outliers;
    int64_t needed =
        kt_max(1, s->count - found) + (basis->capacity < basis->vectors.rows ? ROOM_FOR_RUNS : 0);
    /* So many separate two subspaces whose gains differ by KT_LIKE_SCALE, to rounding. */
    int powers = (int)round(-log(kt_basis_epsilon(basis)) / log(KT_LIKE_SCALE));
    double before = 0;
    bool negative = false;
    while (basis->size + needed <= basis->capacity &&
           kt_steps_left(basis) > powers + basis->capacity &&
           kt_progress(lane, "lanczos", s->fraction)) {
        kt_basis_start_randomly(lane, basis);
        double gain = INFINITY;
        double quotient = 0;
        for (int i = 0; i < powers && gain > 0; i++) {
            gain = kt_basis_iterate(lane, basis, &quotient);
        }
        if (gain * KT_LIKE_SCALE < before) {
            s->outliers = basis->size - found;
            s->local_norm = fmin(s->local_norm, gain);
            basis->graded = true;
        }
        negative = gain > s->least_outlier && quotient < gain / 2;
        if (!kt_ok(lane) || negative || gain <= s->least_outlier) {
            break;
        }
        s->values[basis->size] = before = gain;
        s->residuals[basis->size++] = 0;
    }
    ketla_matrix last = kt_basis_next(basis);
    basis->size = basis->locked = found + s->outliers;
    for (int64_t i = found; i < basis->size && kt_ok(lane); i++) {
        KT_AT(basis->h, i, i) = s->values[i];
    }
    if (negative) {
        kt_copy(lane, last, kt_basis_next(basis));
        kt_basis_resume(lane, basis);
    }
    return negative;
}
