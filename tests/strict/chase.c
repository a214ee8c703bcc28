/* Bulge chasing, which the CPU backend lacks, as plain reference code (Lang, "A parallel algorithm
 * for reducing symmetric banded matrices to tridiagonal form", 1993). It works on c128 copies. A
 * reflector is I - u u^H, where |u|^2 is 2 or 0. */
#include <math.h>

#include "tests/strict/reference.h"

enum { MAX_WIDTH = 128 };

/* A lower band as a dense matrix: entry (i, j) is at i + j * step. */
typedef struct band_matrix {
    double complex *entries;
    int64_t order, width, step;
} band_matrix;

#define ENTRY(a, i, j) ((a).entries[(i) + (j) * (a).step])

/* Where a sweep's reflectors start: those of the later sweeps come before them. */
static int64_t sweep_offset(int64_t order, int64_t width, int64_t sweep) {
    return width * kt_chase_reflectors(order - 2 - sweep, width);
}

/* The part of the reflectors that belongs to those sweeps. */
static ketla_matrix usable_sweeps(ketla_matrix reflectors, int64_t order, int64_t width,
                                  int64_t first, int64_t end) {
    EXPECT(reflectors.rows == width * kt_chase_reflectors(order - 1, width));
    EXPECT(reflectors.cols == 1);
    int64_t start = sweep_offset(order, width, end - 1);
    return kt_rows(USABLE(STRICT_PLAIN, reflectors), start,
                   sweep_offset(order, width, first - 1) - start);
}

/* Maps x onto its first axis, and gives the reflector that does so. */
static void make_reflector(double complex *x, int64_t length, double complex *u) {
    double tail = 0;
    for (int64_t i = 1; i < length; i++) {
        tail = hypot(tail, cabs(x[i]));
    }
    bool negligible = tail < DBL_MIN / DBL_EPSILON;
    double head = cabs(x[0]);
    double norm = hypot(head, tail);
    double complex phase = head >= DBL_MIN ? x[0] / head : 1;
    double divisor = sqrt(norm) * sqrt(norm + head);
    for (int64_t i = 0; i < length; i++) {
        u[i] = negligible ? 0 : (i == 0 ? phase * (head + norm) : x[i]) / divisor;
        x[i] = i == 0 ? x[0] : 0;
    }
    x[0] = negligible ? x[0] : -phase * norm;
}

/* The innermost loop, which sanitizers would slow tenfold. */
__attribute__((no_sanitize("address", "undefined", "thread"), noinline)) static void
reflect(const double complex *u, int64_t length, double complex *x, int64_t stride) {
    double complex projection = 0;
    for (int64_t i = 0; i < length; i++) {
        projection += conj(u[i]) * x[i * stride];
    }
    for (int64_t i = 0; i < length; i++) {
        x[i * stride] -= u[i] * projection;
    }
}

/* H A H = A - u y^H - y u^H for y = A u - (u^H A u / 2) u, on the diagonal block at `top`. */
static void reflect_both_sides(band_matrix a, int64_t top, int64_t length,
                               const double complex *u) {
    double complex y[MAX_WIDTH];
    double half = 0;
    for (int64_t i = 0; i < length; i++) {
        y[i] = 0;
        for (int64_t j = 0; j < length; j++) {
            y[i] += (i >= j ? ENTRY(a, top + i, top + j) : conj(ENTRY(a, top + j, top + i))) * u[j];
        }
        half += creal(conj(u[i]) * y[i]) / 2;
    }
    for (int64_t i = 0; i < length; i++) {
        y[i] -= half * u[i];
        for (int64_t j = 0; j <= i; j++) {
            ENTRY(a, top + i, top + j) -= u[i] * conj(y[j]) + y[i] * conj(u[j]);
        }
        ENTRY(a, top + i, top + i) = creal(ENTRY(a, top + i, top + i));
    }
}

/* Clears a column under row `top`, which leaves a bulge in the rows below the reflector's. */
static void chase_step(band_matrix a, int64_t column, int64_t top, double complex *u) {
    int64_t length = kt_min(a.width, a.order - top);
    make_reflector(&ENTRY(a, top, column), length, u);
    for (int64_t j = column + 1; j < top; j++) {
        reflect(u, length, &ENTRY(a, top, j), 1);
    }
    reflect_both_sides(a, top, length, u);
    double complex conjugate[MAX_WIDTH];
    for (int64_t i = 0; i < length; i++) {
        conjugate[i] = conj(u[i]);
    }
    for (int64_t i = top + length; i < kt_min(a.order, top + length + a.width); i++) {
        reflect(conjugate, length, &ENTRY(a, i, top), a.step);
    }
}

static bool is_fresh_band(band_matrix a) {
    bool fresh = true;
    for (int64_t j = 0; j < a.order; j++) {
        for (int64_t i = j; i < j + 2 * a.width; i++) {
            bool inside = i < a.order && i - j <= a.width;
            fresh = fresh && (inside ? isfinite(cabs(ENTRY(a, i, j))) : ENTRY(a, i, j) == 0);
        }
    }
    return fresh;
}

static bool is_tuned_width(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t width) {
    const kt_tuning *tuning = &strict_state(lane)->tuning;
    return width == tuning->band_width ||
           (width == 2 * tuning->band_width && order >= tuning->wide_band_min_order[dtype]);
}

void strict_chase(kt_lane *lane, ketla_matrix band, int64_t first, int64_t end,
                  ketla_matrix reflectors) {
    int64_t n = band.cols;
    int64_t b = band.rows / 2;
    EXPECT(is_tuned_width(lane, band.dtype, n, b));
    EXPECT(n >= 3 && band.rows >= 2 && b <= MAX_WIDTH);
    EXPECT(band.rows == 2 * b && kt_leading(band) == band.rows);
    EXPECT(first >= 0 && first < end && end <= n - 2);
    EXPECT(reflectors.cols == 0 || reflectors.dtype == band.dtype);
    band = USABLE(STRICT_PLAIN, band);
    bool keeps = reflectors.cols > 0;
    reflectors = keeps ? usable_sweeps(reflectors, n, b, first, end) : reflectors;
    kt_lane *inner = strict_begin(lane);
    ketla_matrix copy = strict_widened(inner, band);
    double complex *kept = keeps ? strict_widened(inner, reflectors).data : NULL;
    if (copy.data == NULL || (keeps && kept == NULL)) {
        return;
    }
    band_matrix a = {copy.data, n, b, 2 * b - 1};
    EXPECT(first > 0 || is_fresh_band(a));
    for (int64_t sweep = first; sweep < end; sweep++) {
        int64_t offset = sweep_offset(n, b, sweep) - sweep_offset(n, b, end - 1);
        for (int64_t top = sweep + 1; top < n; top += b, offset += b) {
            double complex dropped[MAX_WIDTH];
            chase_step(a, kt_max(sweep, top - b), top, keeps ? kept + offset : dropped);
        }
    }
    strict_narrow(inner, copy, band);
    if (keeps) {
        strict_narrow(inner, ketla_vector(KETLA_C128, kept, reflectors.rows), reflectors);
    }
}

void strict_apply_chase(kt_lane *lane, int64_t b, ketla_matrix reflectors, int64_t first,
                        int64_t end, ketla_matrix z) {
    int64_t n = z.rows;
    EXPECT(n >= 3 && is_tuned_width(lane, z.dtype, n, b) && reflectors.dtype == z.dtype);
    EXPECT(first >= 0 && first < end && end <= n - 2);
    z = ketla_transpose(USABLE(STRICT_PLAIN, ketla_transpose(z)));
    kt_lane *inner = strict_begin(lane);
    const double complex *kept =
        strict_widened(inner, usable_sweeps(reflectors, n, b, first, end)).data;
    ketla_matrix copy = strict_widened(inner, z);
    if (kept == NULL || copy.data == NULL) {
        return;
    }
    for (int64_t j = 0; j < z.cols; j++) {
        double complex *column = kt_columns(copy, j, 1).data;
        const double complex *u = kept;
        for (int64_t sweep = end - 1; sweep >= first; sweep--) {
            for (int64_t top = sweep + 1; top < n; top += b, u += b) {
                reflect(u, kt_min(b, n - top), column + top, 1);
            }
        }
    }
    strict_narrow(inner, copy, z);
}
