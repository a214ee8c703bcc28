/* A search has rounding errors of epsilon times the operator's norm, and a value far from normal
 * amplifies them. Where that may hide a value, there are three cases:
 *
 * - The operator is that large where the vector lives, as for a Laplacian. The value is then as
 *   accurate as the operator's own products allow.
 * - It is large only elsewhere, by a penalty term or by the scaling of its rows. The search is
 *   repeated at the local scale.
 * - The value is ill-conditioned.
 *
 * In the last two, only the agreement of independent searches shows that the value is right. */
#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "krylov/search.h"

enum { MOST_REPEATS = 3 };

/* Searches agree roughly if their values are within so many roots of epsilon, which is as far as
 * rounding moves the double value of an operator's transfer matrix. Two may agree so by chance, so
 * it takes three. */
static const double rough_roots = 8;

static double aim_of(const kt_pair_search *s) {
    return pow(fmax(s->tolerance, KT_DEFAULT_EPSILONS * kt_basis_epsilon(s->basis)), 2.0 / 3);
}

static bool is_doubtful(const kt_pair_search *s, int64_t i) {
    if (s->run.origin == KT_GIVEN_START && kt_is_zero_beside_residual(s, i) &&
        s->residuals[i] > KT_DEFAULT_EPSILONS * kt_basis_epsilon(s->basis) * s->basis->norm) {
        return false; /* Rounding is far below what the caller has asked of a good start. */
    }
    double error =
        kt_basis_epsilon(s->basis) * s->basis->norm + (s->hermitian ? 0 : s->residuals[i]);
    /* The norm may have come to light only after the pair was locked. */
    return !(s->condition * error <= aim_of(s) * cabs(s->values[i])) || kt_may_mislead(s, i);
}

/* What the operator does to one vector x. */
typedef struct image {
    double length;   /* |A x| */
    double quotient; /* the real part of xh A x */
    double residual; /* |A x - quotient x| */
} image;

/* x is the first of two work columns, and is normalised. */
static image image_of(kt_lane *lane, kt_pair_search *s, ketla_matrix work) {
    ketla_matrix x = kt_columns(work, 0, 1);
    ketla_matrix y = kt_columns(work, 1, 1);
    kt_normalize(lane, x);
    kt_progress(lane, s->hermitian ? "lanczos" : "arnoldi", s->fraction);
    kt_length length = kt_apply_and_normalize(lane, s->basis->a, x, y, ++s->basis->steps);
    double size = ldexp(length.mantissa, (int)length.exponent);
    double cosine = kt_dot(lane, x, y).re;
    kt_axpby(lane, ketla_real(-cosine), x, ketla_real(1), y);
    return (image){size, size * cosine, size * exp2(kt_log_length(kt_normalize(lane, y)))};
}

/* Scrambling undoes the cancellation that makes the value of v small. */
static image scrambled_image(kt_lane *lane, kt_pair_search *s, ketla_matrix v, ketla_matrix work) {
    kt_basis_scramble(lane, s->basis, v, kt_columns(work, 0, 1));
    return image_of(lane, s, work);
}

/* The image of v with its small entries rounded away, by adding a large number and taking it off
 * again. That is exact for an operator that is diagonal there, such as a number operator at 0. */
static image rounded_image(kt_lane *lane, kt_pair_search *s, ketla_matrix v, ketla_matrix work) {
    ketla_matrix x = kt_columns(work, 0, 1);
    ketla_matrix offset = kt_columns(work, 1, 1);
    double large = kt_reduce(lane, KT_MAX_PART, 1.0, v) / sqrt(kt_basis_epsilon(s->basis));
    kt_fill_complex(lane, ketla_complex(large, ketla_dtype_is_complex(v.dtype) ? large : 0),
                    offset);
    kt_copy(lane, v, x);
    kt_axpby(lane, ketla_real(1), offset, ketla_real(1), x);
    kt_axpby(lane, ketla_real(-1), offset, ketla_real(1), x);
    return image_of(lane, s, work);
}

static void set_value(kt_pair_search *s, int64_t i, double value) {
    s->values[i] = KT_AT(s->basis->h, i, i) = value;
}

typedef struct inquiry {
    ketla_matrix work;       /* two columns */
    ketla_matrix doubtful;   /* the sum of the vectors that are in doubt */
    double complex *earlier; /* the values of the search before, once there is one */
    bool given;
    bool rough, was_rough; /* whether the last two searches, and the two before, agreed roughly */
    double least_quotient; /* of the scrambled vectors */
    double disagreement;   /* the worst, relative to its value */
} inquiry;

static bool agrees(const kt_pair_search *s, inquiry *q, int64_t i, double slack) {
    double difference = cabs(s->values[i] - q->earlier[i]);
    double size = cabs(s->values[i]);
    double limit = fmax(rough_roots * sqrt(kt_basis_epsilon(s->basis)), aim_of(s));
    if (s->repeats > 0 && difference <= fmax(limit * size, slack)) {
        q->rough = q->rough || difference > fmax(aim_of(s) * size, slack);
        return true;
    }
    if (s->repeats > 0) {
        q->disagreement = fmax(q->disagreement, fmin(1, difference / size));
    }
    return false;
}

/* Replaces a Hermitian value by its Rayleigh quotient, which squares the error. */
static image refine_value(kt_lane *lane, kt_pair_search *s, int64_t i, ketla_matrix work) {
    kt_copy(lane, kt_columns(s->basis->vectors, i, 1), kt_columns(work, 0, 1));
    image plain = image_of(lane, s, work);
    set_value(s, i, plain.quotient);
    return plain;
}

static bool confirms_hermitian(kt_lane *lane, kt_pair_search *s, inquiry *q, int64_t i) {
    ketla_matrix v = kt_columns(s->basis->vectors, i, 1);
    image scrambled = scrambled_image(lane, s, v, q->work);
    if (fabs(scrambled.quotient) * KT_LIKE_SCALE >= s->basis->norm) {
        /* An update of the caller's start is too short to gather errors, and is spared the step. */
        if (s->run.origin != KT_GIVEN_START && kt_steps_left(s->basis) >= s->count - i) {
            refine_value(lane, s, i, q->work);
        }
        return true;
    }
    q->least_quotient = fmin(q->least_quotient, fabs(scrambled.quotient));
    if (kt_steps_left(s->basis) < 2) {
        return false;
    }
    image rounded = rounded_image(lane, s, v, q->work);
    if (rounded.residual <= s->tolerance * rounded.length && (s->repeats > 0 || !q->given)) {
        set_value(s, i, rounded.quotient);
        return true;
    }
    image plain = refine_value(lane, s, i, q->work);
    double noise = 4 * kt_basis_epsilon(s->basis);
    double zero = pow(kt_basis_epsilon(s->basis), 2.0 / 3) * fabs(scrambled.quotient);
    return (s->repeats > 0 && plain.residual <= KT_DEFAULT_EPSILONS * noise * scrambled.length) ||
           agrees(s, q, i, fabs(plain.quotient) < zero ? zero : noise * fabs(scrambled.quotient));
}

/* A value that is zero beside the operator's entries and the dominant value may vary as they do. */
static bool confirms_general(kt_lane *lane, kt_pair_search *s, inquiry *q, int64_t i) {
    ketla_matrix v = kt_columns(s->basis->vectors, i, 1);
    double local = scrambled_image(lane, s, v, q->work).length;
    double zero = sqrt(aim_of(s)) * fmin(local, cabs(s->values[0]));
    return agrees(s, q, i, cabs(s->values[i]) < zero ? zero : 0) ||
           (s->repeats > 0 && kt_steps_left(s->basis) > 0 &&
            rounded_image(lane, s, v, q->work).length == 0);
}

/* Returns whether every value is right, and leaves the sum of the vectors in doubt. */
static bool examine(kt_lane *lane, kt_pair_search *s, inquiry *q) {
    bool agreed = true;
    q->rough = false;
    q->least_quotient = INFINITY;
    kt_fill(lane, 0, q->doubtful);
    for (int64_t i = 0; i < s->count && kt_ok(lane); i++) {
        if (is_doubtful(s, i)) {
            bool confirmed = kt_steps_left(s->basis) > 0 &&
                             (s->hermitian ? confirms_hermitian : confirms_general)(lane, s, q, i);
            agreed = agreed && confirmed;
            kt_axpby(lane, ketla_real(!confirmed || q->rough), kt_columns(s->basis->vectors, i, 1),
                     ketla_real(1), q->doubtful);
        }
        q->earlier[i] = s->values[i];
    }
    bool right = agreed && (!q->rough || q->was_rough);
    q->was_rough = agreed;
    return right;
}

/* Empties the basis, and sets the scale of the next search. A trusted start gives way to the sum of
 * the vectors, which leads to nothing outside their sector. */
static void prepare_repeat(kt_lane *lane, kt_pair_search *s, inquiry *q) {
    kt_basis *basis = s->basis;
    double local = scrambled_image(lane, s, q->doubtful, q->work).length;
    basis->graded = basis->graded || local * KT_LIKE_SCALE < basis->norm;
    s->local_norm = basis->graded ? local : INFINITY;
    s->least_outlier = KT_LIKE_SCALE * q->least_quotient;
    s->repeats++;
    for (int64_t i = 1; i < s->count && s->trust_start; i++) {
        kt_axpby(lane, ketla_real(1), kt_columns(basis->vectors, i, 1), ketla_real(1),
                 kt_columns(basis->vectors, 0, 1));
    }
    kt_basis_start(lane, basis, "start");
}

static kt_verdict confirm(kt_lane *lane, kt_pair_search *s, bool given, double *disagreement) {
    ketla_matrix vectors = s->basis->vectors;
    inquiry q = {.work = kt_aligned_scratch(lane, vectors.dtype, vectors.rows, 2),
                 .doubtful = kt_scratch(lane, vectors.dtype, vectors.rows, 1),
                 .earlier = kt_small_zeros(lane, s->count, 1).data,
                 .given = given};
    while (kt_ok(lane) && !examine(lane, s, &q)) {
        if (s->repeats == MOST_REPEATS) {
            *disagreement = q.disagreement;
            return KT_HIDDEN_BY_ROUNDING;
        }
        if (kt_steps_left(s->basis) <= s->basis->capacity) {
            return KT_OUT_OF_STEPS;
        }
        prepare_repeat(lane, s, &q);
        if (!kt_search_once(lane, s, s->trust_start)) {
            return KT_OUT_OF_STEPS;
        }
    }
    return KT_FOUND;
}

/* Counts the pairs that have converged, unless the verdict settles that, and finds the worst. */
static kt_search_result summarize(kt_lane *lane, const kt_pair_search *s, kt_search_result result) {
    for (int64_t i = 0; i < s->count && kt_ok(lane); i++) {
        result.converged += result.verdict == KT_FOUND ||
                            (result.verdict != KT_HIDDEN_BY_ROUNDING && kt_has_converged(s, i));
        if (s->residuals[i] > 0) {
            result.residual = fmax(result.residual, s->residuals[i] / kt_scale_of(s, s->values[i]));
        }
    }
    result.margin = kt_margin_of(s, 0);
    return result;
}

kt_search_result kt_find_pairs(kt_lane *lane, kt_pair_search *s, bool given) {
    kt_search_result result = {.verdict = KT_OUT_OF_STEPS};
    if (kt_search_once(lane, s, given)) {
        bool doubt = false;
        for (int64_t i = 0; i < s->count && kt_ok(lane); i++) {
            doubt = doubt || is_doubtful(s, i);
        }
        result.verdict = doubt ? confirm(lane, s, given, &result.residual) : KT_FOUND;
    }
    return summarize(lane, s, result);
}

kt_search_result kt_extract_pairs(kt_lane *lane, kt_pair_search *s) {
    if (kt_ok(lane)) {
        kt_keep_ritz_pairs(lane, s);
    }
    return summarize(lane, s, (kt_search_result){.verdict = KT_UNCHECKED});
}
