#include "bench/eigen/scores.h"

#include "bench/vendor.h"

#include <float.h>
#include <math.h>

/* The most values times the order that are counted at: every value up to order 16,384. */
enum { COUNT_BUDGET = 1 << 28 };
/* Scores by counts are rungs of a ladder, whose rung 0 is the bound. */
enum { RUNGS_PER_OCTAVE = 4, LOWEST_RUNG = -64, HIGHEST_RUNG = 256 };

double spectral_radius(const double *w, int64_t n) {
    return fmax(fabs(w[0]), fabs(w[n - 1]));
}

void score_eigenvectors(bench_rig *rig, ketla_matrix a, const double *w, ketla_matrix v,
                        accuracy_score *score) {
    double unit = units_for(v).matrix;
    a = widened(rig, a);
    v = widened(rig, v);
    ketla_matrix scaled = scaled_columns(rig, v, w);
    matrix_norms residual = v.cols == a.cols ? residual_of(rig, a, scaled, ketla_adjoint(v))
                                             : residual_of(rig, scaled, a, v);
    score_error(score, "residual", residual.one, unit * norms_of(rig, a, NULL).one);
    score_error(score, "orthogonal V", orthogonality_of(rig, v), unit);
}

void score_moments(bench_rig *rig, ketla_matrix a, const double *w, accuracy_score *score) {
    int64_t n = a.rows;
    double unit = units_for(a).value * spectral_radius(w, n);
    a = widened(rig, a);
    ketla_matrix diagonal = ketla_diagonal(a), gathered = rig_matrix(rig, a.dtype, n, 1);
    rig_check(rig, ketla_copy(rig->context, &diagonal, &gathered));
    const double *entries = widened_on_host(rig, gathered).data;
    int64_t parts = ketla_dtype_is_complex(a.dtype) ? 2 : 1;
    long double excess = 0, squares = 0;
    for (int64_t i = 0; i < n; i++) {
        excess += (long double)w[i] - entries[i * parts];
        squares += (long double)w[i] * w[i];
    }
    score_error(score, "trace", (double)fabsl(excess), (double)n * unit);
    score_error(score, "2-norm of w",
                (double)fabsl(sqrtl(squares) - norms_of(rig, a, NULL).frobenius),
                sqrt((double)n) * unit);
}

static long double next_pivot(long double shifted, long double square, long double pivot) {
    pivot = shifted - square / pivot;
    return pivot == 0 ? -LDBL_MIN : pivot;
}

/* Whether eigenvalue number `index` is in (low, high]. */
static bool is_between(int64_t n, const double *d, const double *e, int64_t index, long double low,
                       long double high) {
    long double low_pivot = 1, high_pivot = 1;
    int64_t low_count = 0, high_count = 0;
    for (int64_t i = 0; i < n; i++) {
        long double square = i > 0 ? (long double)e[i - 1] * e[i - 1] : 0;
        low_pivot = next_pivot(d[i] - low, square, low_pivot);
        high_pivot = next_pivot(d[i] - high, square, high_pivot);
        low_count += low_pivot < 0;
        high_count += high_pivot < 0;
    }
    return low_count <= index && index < high_count;
}

static double error_at(int rung, double unit) {
    return BOUND_FACTOR * exp2((double)rung / RUNGS_PER_OCTAVE) * unit;
}

void score_by_counts(int64_t n, const double *d, const double *e, const double *w, double unit,
                     accuracy_score *score) {
    for (int64_t i = 0; i < n; i++) {
        if (!isfinite(w[i]) || (i > 0 && w[i] < w[i - 1])) {
            score_error(score, "order", INFINITY, 1);
            return;
        }
    }
    int64_t samples = smaller(n, larger(COUNT_BUDGET / n, 2));
    int rung = LOWEST_RUNG;
#pragma omp parallel for reduction(max : rung)
    for (int64_t sample = 0; sample < samples; sample++) {
        int64_t i = sample * (n - 1) / larger(samples - 1, 1);
        for (rung = (int)larger(rung, LOWEST_RUNG); rung < HIGHEST_RUNG; rung++) {
            long double error = error_at(rung, unit);
            if (is_between(n, d, e, i, w[i] - error, w[i] + error)) {
                break;
            }
        }
    }
    score_error(score, "values", error_at(rung, 1), 1);
}
