/* Known faults of the Hermitian and the tridiagonal eigensolvers. */
#include <math.h>

#include "tools/selftest/probe.h"

static void run_eigh(probe *self, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
    ketla_eigh_options how = {sizeof how, .algorithm = self->algorithm};
    expect_ok(self, ketla_eigh(self->context, &a, &w, &v, &how, &self->report));
}

static void checked_eigh(probe *self, ketla_matrix a) {
    ketla_matrix w = probe_matrix(self, a.dtype, a.rows, 1),
                 v = probe_matrix(self, a.dtype, a.rows, a.rows);
    run_eigh(self, a, w, v);
    expect_product(self, a, v, &w, ketla_transpose(v));
    expect_orthonormal(self, v, a.rows);
}

/* The first order whose workspace a float rounds down. */
static void try_rounded_workspace(probe *self) {
    enum { ORDER = 2897 };
    ketla_matrix a = probe_matrix(self, KETLA_F32, ORDER, ORDER),
                 v = probe_matrix(self, KETLA_F32, ORDER, ORDER);
    ketla_matrix w = probe_matrix(self, KETLA_F32, ORDER, 1);
    for (int i = 0; i < ORDER; i++) {
        set_entry(a, i, i, i);
    }
    self->algorithm = KETLA_ALGORITHM_VENDOR;
    run_eigh(self, a, w, v);
    for (int i = 0; i < ORDER; i++) {
        double error = cabs(entry_of(w, i, 0) - i) / ORDER + cabs(entry_of(v, i, i) - 1);
        expect_within(self, "a pair's error", error,
                      rounding_bound(KETLA_F32, ORDER) / sqrt(ORDER));
    }
}

static void try_constant_matrix(probe *self) {
    for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_F64; dtype++) {
        ketla_matrix a = probe_matrix(self, dtype, 30, 30);
        expect_ok(self, ketla_fill(self->context, ketla_real(-1), &a));
        checked_eigh(self, a);
    }
}

static void try_coupled_pairs(probe *self) {
    static const double d[] = {-0.7411, 0.7411, -2.538e-09, -0.839,  0.839,  9.816e-08, -1.118e-07,
                               -0.7424, 0.7424, 1.361e-12,  -0.7434, 0.7434, 2.21e-06,  -1.947e-07,
                               -0.7674, 0.7674, 1.393e-10,  -0.2409, 0.2407, 0.0001987, -2.443e-07,
                               -0.3606, 0.3606, 9.819e-09,  -0.5834, 0.4609};
    static const double e[] = {-0.6714,   -3.836e-11, 5.501e-05, -0.5441,    -3.049e-05,
                               3.915e-07, -0.0001396, 0.6699,    -1.395e-09, 1.394e-06,
                               0.6688,    -0.001646,  3.534e-07, -5.644e-06, -0.6412,
                               1.347e-05, -1.971e-10, 0.9702,    -0.02869,   -3.213e-07,
                               2.903e-07, -0.9327,    0.000165,  2.222e-11,  0.7383};
    enum { ORDER = sizeof d / sizeof *d };
    ketla_matrix a = probe_matrix(self, KETLA_F64, ORDER, ORDER);
    for (int i = 0; i < ORDER; i++) {
        set_entry(a, i, i, d[i]);
        if (i > 0) {
            set_entry(a, i, i - 1, e[i - 1]);
            set_entry(a, i - 1, i, e[i - 1]);
        }
    }
    checked_eigh(self, a);
}

/* With zeros on the diagonal and ones beside it, the eigenvalues are -2 cos(k pi / (n + 1)). */
static void try_extreme_tridiagonal(probe *self) {
    enum { ORDER = 297 };
    ketla_matrix d = probe_matrix(self, KETLA_F64, ORDER, 1),
                 w = probe_matrix(self, KETLA_F64, ORDER, 1);
    for (int power = -292; power <= 292; power += 2 * 292) {
        double scale = pow(10, power);
        ketla_matrix e = ketla_strided(KETLA_F64, &scale, ORDER - 1, 1, 0, 0);
        expect_ok(self, ketla_tridiagonal_eigh(self->context, &d, &e, &w, NULL, NULL, NULL));
        for (int k = 0; k < ORDER; k++) {
            expect_within(
                self, "a value's error",
                fabs(creal(entry_of(w, k, 0)) / scale + 2 * cos((k + 1) * M_PI / (ORDER + 1))),
                2 * rounding_bound(KETLA_F64, ORDER) / sqrt(ORDER));
        }
    }
}

const known_fault eigen_faults[] = {
    {"eigh-workspace", "A workspace size is rounded down through a float", try_rounded_workspace,
     false},
    {"eigh-constant", "syevd's vectors of a constant matrix are skewed", try_constant_matrix, true},
    {"eigh-pairs", "stedc's vectors of clustered pairs are skewed", try_coupled_pairs, true},
    {"tridiagonal-range", "Squares overflow or underflow in bisection", try_extreme_tridiagonal,
     false},
    {NULL, NULL, NULL, false}};
