/* Known faults of QR and the SVD. */
#include <math.h>
#include <string.h>

#include "tools/selftest/probe.h"

typedef struct triple {
    ketla_matrix u, s, vh;
} triple;

static int64_t shorter_side(ketla_matrix a) {
    return a.rows < a.cols ? a.rows : a.cols;
}

static triple make_triple(probe *self, ketla_matrix a) {
    int64_t k = shorter_side(a);
    return (triple){probe_matrix(self, a.dtype, a.rows, k),
                    probe_matrix(self, ketla_dtype_real(a.dtype), k, 1),
                    probe_matrix(self, a.dtype, k, a.cols)};
}

static ketla_status run_svd(probe *self, ketla_matrix a, const ketla_matrix *u,
                            const ketla_matrix *s, const ketla_matrix *vh) {
    ketla_svd_options how = {sizeof how, .algorithm = self->algorithm};
    return ketla_svd(self->context, &a, u, s, vh, &how, &self->report);
}

static triple checked_svd(probe *self, ketla_matrix a) {
    triple found = make_triple(self, a);
    int64_t order = a.rows + a.cols - shorter_side(a);
    expect_ok(self, run_svd(self, a, &found.u, &found.s, &found.vh));
    expect_product(self, a, found.u, &found.s, found.vh);
    expect_orthonormal(self, found.u, order);
    expect_orthonormal(self, ketla_adjoint(found.vh), order);
    return found;
}

/* Gives q. */
static ketla_matrix checked_qr(probe *self, ketla_matrix a) {
    triple found = make_triple(self, a);
    ketla_qr_options how = {sizeof how, .algorithm = self->algorithm};
    expect_ok(self, ketla_qr(self->context, &a, &found.u, &found.vh, &how, &self->report));
    expect_product(self, a, found.u, NULL, found.vh);
    expect_orthonormal(self, found.u, a.rows + a.cols - shorter_side(a));
    return found.u;
}

static void try_qr_shapes(probe *self) {
    static const int64_t shapes[][2] = {{7, 4}, {5, 1}, {96, 64}, {1, 1}, {80, 80}, {4, 7}, {1, 5}};
    for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_C128; dtype++) {
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
            checked_qr(self, probe_random(self, dtype, shapes[i][0], shapes[i][1]));
        }
        ketla_matrix a = probe_matrix(self, dtype, 9, 5);
        checked_qr(self, a);
        set_entry(a, 2, 0, 3);
        set_entry(a, 4, 3, -4);
        checked_qr(self, ketla_block(a, 1, 0, 6, 4));
    }
}

/* Kimura's: glued copies of a bidiagonal matrix like Wilkinson's. */
static void try_glued_bidiagonal(probe *self) {
    enum { ORDER = 429, PERIOD = 21, MIDDLE = 10, CHECKED = 16 };
    ketla_matrix a = probe_matrix(self, KETLA_F64, ORDER, ORDER);
    for (int i = 0; i < ORDER; i++) {
        set_entry(a, i, i, fabs((double)(i % PERIOD - MIDDLE)) + 1);
        if (i + 1 < ORDER) {
            set_entry(a, i, i + 1, i > 0 && i % PERIOD == 0 ? 1e-4 : 1);
        }
    }
    triple found = make_triple(self, a);
    expect_ok(self, run_svd(self, a, &found.u, &found.s, &found.vh));
    expect_product(self, ketla_block(a, 0, 0, ORDER, CHECKED), found.u, &found.s,
                   ketla_block(found.vh, 0, 0, ORDER, CHECKED));
    expect_orthonormal(self, ketla_block(found.u, 0, 0, ORDER, 4 * CHECKED), ORDER);
}

/* H diag(sigma) H, for the reflector H = I - (2 / n) ones. */
static ketla_matrix with_singular_values(probe *self, int64_t order, const double *sigma) {
    ketla_matrix a = probe_matrix(self, KETLA_F64, order, order);
    double share = 2 / (double)order, sum = 0;
    for (int64_t i = 0; i < order; i++) {
        sum += sigma[i];
    }
    for (int64_t i = 0; i < order * order; i++) {
        int64_t row = i % order, col = i / order;
        set_entry(a, row, col,
                  (row == col) * sigma[row] + share * (share * sum - sigma[row] - sigma[col]));
    }
    return a;
}

static void expect_values(probe *self, int64_t order, const double *sigma) {
    ketla_matrix s = checked_svd(self, with_singular_values(self, order, sigma)).s;
    for (int64_t i = 0; i < order; i++) {
        expect_within(self, "a value's error", cabs(entry_of(s, i, 0) - sigma[i]),
                      rounding_bound(KETLA_F64, order) / sqrt((double)order) * sigma[0]);
    }
}

static void try_deep_spectrum(probe *self) {
    enum { ORDER = 128 };
    double sigma[ORDER];
    for (int i = 0; i < ORDER; i++) {
        sigma[i] = pow(1e-14, i / (ORDER - 1.0));
    }
    expect_values(self, ORDER, sigma);
    for (int power = -8; power <= 8; power += 8) {
        double scale = pow(10, power);
        expect_values(self, ORDER / 2, (const double[ORDER / 2]){3 * scale, 2 * scale, scale});
    }
}

static void try_single_entry(probe *self) {
    ketla_matrix a = probe_matrix(self, KETLA_F64, 26, 13);
    checked_svd(self, a);
    set_entry(a, 7, 5, 1);
    checked_svd(self, a);
    checked_svd(self, ketla_transpose(a));
}

static void try_non_finite(probe *self) {
    double ones[] = {1, 1, 1, 1, INFINITY, 1, 1, 1, 1}, parts[] = {1, 0, 2, NAN, 3, 0, 4, 0};
    ketla_matrix a = ketla_col_major(KETLA_F64, ones, 3, 3);
    triple found = make_triple(self, a);
    expect_status(self, run_svd(self, a, &found.u, &found.s, &found.vh), KETLA_ERROR_NONFINITE);
    found.s.rows = 2;
    expect_status(self,
                  run_svd(self, ketla_col_major(KETLA_C128, parts, 2, 2), NULL, &found.s, NULL),
                  KETLA_ERROR_NONFINITE);
}

static void try_wide(probe *self) {
    static const int64_t shapes[][2] = {{2, 5}, {5, 2}, {1, 7}, {7, 1}, {0, 0}, {0, 3}, {3, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        checked_svd(self, probe_random(self, KETLA_C128, shapes[i][0], shapes[i][1]));
    }
}

static void try_some_outputs(probe *self) {
    ketla_matrix a = probe_random(self, KETLA_F64, 6, 5);
    triple whole = checked_svd(self, a);
    for (unsigned wanted = 0; wanted < 8; wanted++) {
        triple part = make_triple(self, a);
        bool u = wanted & 1U, s = wanted & 2U, vh = wanted & 4U;
        expect_ok(self,
                  run_svd(self, a, u ? &part.u : NULL, s ? &part.s : NULL, vh ? &part.vh : NULL));
        expect_product(self, a, u ? part.u : whole.u, s ? &part.s : &whole.s,
                       vh ? part.vh : whole.vh);
    }
}

static void try_stale_workspace(probe *self) {
    ketla_matrix a = probe_random(self, KETLA_F64, 90, 60),
                 soil = probe_matrix(self, KETLA_C128, 200, 200);
    ketla_matrix product = probe_matrix(self, KETLA_C128, 200, 200);
    memset(soil.data, 0xFF, (size_t)(soil.rows * soil.cols * ketla_dtype_size(soil.dtype)));
    ketla_matrix first = checked_svd(self, a).u;
    /* A conjugated operand is copied into scratch on every backend. */
    soil = ketla_conjugate(soil);
    for (int i = 0; i < 2; i++) {
        expect_ok(self,
                  ketla_gemm(self->context, ketla_real(1), &soil, &soil, ketla_real(0), &product));
    }
    expect_that(
        self,
        memcmp(first.data, checked_svd(self, a).u.data, (size_t)(90 * 60) * sizeof(double)) == 0,
        "two equal calls gave different bits");
}

static void try_large_workspace(probe *self) {
    const int64_t order = 32767;
    int64_t bytes = 0;
    expect_ok(self, ketla_svd_scratch(self->context, KETLA_F64, order, order, 0, &bytes));
    expect_that(self, bytes > 3 * order * order * (int64_t)sizeof(double), "the size has wrapped");
}

/* Block i has the singular values i + 1 and 1, and the last is large. */
static void try_large_batch(probe *self) {
    enum { COUNT = 100000 };
    ketla_matrix *a = probe_allocate(self, COUNT + 1, sizeof *a),
                 *s = probe_allocate(self, COUNT + 1, sizeof *s);
    ketla_matrix entries = probe_matrix(self, KETLA_F64, 2, 2 * COUNT),
                 values = probe_matrix(self, KETLA_F64, 2, COUNT);
    for (int64_t i = 0; i < COUNT; i++) {
        a[i] = ketla_block(entries, 0, 2 * i, 2, 2);
        s[i] = ketla_block(values, 0, i, 2, 1);
        set_entry(a[i], 0, 1, (double)i + 1);
        set_entry(a[i], 1, 0, 1);
    }
    a[COUNT] = with_singular_values(self, 300, (const double[300]){COUNT + 1, 1});
    s[COUNT] = probe_matrix(self, KETLA_F64, 300, 1);
    expect_ok(self, ketla_ragged_svd(self->context, COUNT + 1, a, NULL, s, NULL, NULL, NULL));
    for (int64_t i = 0; i <= COUNT; i++) {
        double error =
            cabs(entry_of(s[i], 0, 0) - (double)(i + 1)) + cabs(entry_of(s[i], 1, 0) - 1);
        expect_within(self, "a block's error", error,
                      rounding_bound(KETLA_F64, a[i].rows) * (double)(i + 1));
    }
}

const known_fault dense_faults[] = {
    {"qr-shapes", "QR of wide, zero and rank-deficient matrices", try_qr_shapes, true},
    {"svd-convergence", "gesdd does not converge on a glued bidiagonal", try_glued_bidiagonal,
     true},
    {"svd-deep", "gesvdp perturbs small singular values", try_deep_spectrum, true},
    {"svd-nan-vectors", "NaN vectors for a matrix with one entry", try_single_entry, true},
    {"svd-non-finite", "An Inf hangs the SVD, and a NaN is swallowed", try_non_finite, true},
    {"svd-wide", "gesvd refuses wide and empty matrices", try_wide, true},
    {"svd-outputs", "Leaving out an output ends the process", try_some_outputs, true},
    {"stale-workspace", "Results depend on what the workspace held", try_stale_workspace, true},
    {"workspace-wraps", "Workspace sizes wrap at 32 bits", try_large_workspace, false},
    {"large-batch", "A batch of very many blocks is split wrongly", try_large_batch, false},
    {NULL, NULL, NULL, false}};
