/* Makhoul, "A fast cosine transform in one and two dimensions": the cosine transform is M F E,
 * where E puts the even entries first and the odd ones after them in reverse, F is the Fourier
 * transform, and M has two entries a row. A random permutation stays one after E, so a round is M F
 * P for a random signed permutation P. F is symmetric, and so Qt takes the same transform as Q. */
#include "bench/eigen/known_matrix.h"

#include "bench/eigen/fourier.h"
#include "bench/random.h"
#include "bench/sparse/csr.h"
#include "bench/vendor.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { PERMUTATION_SEED = 16, SIGN_SEED = 32 };
enum { PANEL_COLUMNS = 128 };

/* Fisher and Yates. */
static const int32_t *random_permutation(bench_rig *rig, int64_t n, int round) {
    int32_t *places = rig_host(rig, n * (int64_t)sizeof *places);
    for (int32_t i = 0; i < n; i++) {
        int32_t other = (int32_t)(uniform(PERMUTATION_SEED + round, i) * (i + 1));
        places[i] = places[other];
        places[other] = i;
    }
    return places;
}

/* One round's M, followed by the P of the next round if there is one. */
static ketla_sparse round_end(bench_rig *rig, int64_t n, int next_round) {
    bool is_last = next_round == KNOWN_ROUNDS;
    const int32_t *places = random_permutation(rig, n, next_round);
    ketla_sparse a = host_coo(rig, KETLA_C128, n, n, 2 * n);
    int32_t *rows = a.row_indices, *cols = a.col_indices;
    double complex *values = a.values;
    for (int64_t i = 0; i < n; i++) {
        int32_t k = is_last ? (int32_t)i : places[i];
        double sign = is_last || uniform(SIGN_SEED + next_round, i) < 0.5 ? 1 : -1;
        double scale = sign * sqrt((k == 0 ? 1.0 : 2.0) / (double)n) / 2;
        rows[2 * i] = rows[2 * i + 1] = (int32_t)i;
        cols[2 * i] = k;
        cols[2 * i + 1] = (int32_t)((n - k) % n);
        values[2 * i] = scale * cexp(-M_PI_2 * I * ((double)k / (double)n));
        values[2 * i + 1] = conj(values[2 * i]);
    }
    return csr_from_coo(rig, a);
}

/* P diag(lambda) Pt for the first round's P, whose signs cancel. */
static ketla_sparse shuffled_spectrum(bench_rig *rig, int64_t n) {
    const int32_t *places = random_permutation(rig, n, 0);
    ketla_sparse a = host_csr(rig, KETLA_C128, n, n, n);
    int32_t *offsets = a.offsets, *cols = a.col_indices;
    double complex *values = a.values;
    for (int32_t i = 0; i < n; i++) {
        offsets[i + 1] = i + 1;
        cols[i] = i;
        values[i] = known_eigenvalue(n, places[i]);
    }
    return a;
}

known_matrix define_known(bench_rig *rig, int64_t order) {
    known_matrix known = {.order = order};
    ketla_sparse *middle = &known.factors[KNOWN_ROUNDS];
    *middle = shuffled_spectrum(rig, order);
    for (int round = 1; round <= KNOWN_ROUNDS; round++) {
        middle[round] = round_end(rig, order, round);
        middle[-round] = transpose_of(rig, middle[round]);
    }
    return known;
}

/* Columns of the identity are multiplied a panel at a time. The matrix is real, so a complex
 * column carries two of them. */
typedef struct panel_work {
    ketla_sparse factors[KNOWN_FACTORS];
    ketla_matrix panels[2];
    void *fourier_plan;
} panel_work;

static void write_columns(bench_rig *rig, const panel_work *work, int64_t first, ketla_matrix a) {
    ketla_context *context = rig->context;
    int64_t n = a.rows, width = work->panels[0].cols;
    int64_t starts[2] = {first, smaller(first + width, n)};
    int64_t counts[2] = {starts[1] - first, smaller(width, n - starts[1])};
    rig_check(rig, ketla_fill(context, ketla_real(0), &work->panels[0]));
    for (int part = 0; part < 2; part++) {
        ketla_matrix ones = ketla_diagonal(
            ketla_block(work->panels[0], starts[part], 0, counts[part], counts[part]));
        rig_check(rig, ketla_fill(context, ketla_complex(1 - part, part), &ones));
    }
    for (int i = 0; i < KNOWN_FACTORS; i++) {
        const ketla_matrix *source = &work->panels[i % 2], *target = &work->panels[1 - i % 2];
        if (i > 0) {
            rig->vendor->fourier(rig, work->fourier_plan, *source);
        }
        rig_check(rig, ketla_spmm(context, ketla_real(1), &work->factors[i], source, ketla_real(0),
                                  target, NULL));
    }
    for (int part = 0; part < 2; part++) {
        ketla_matrix reals = ketla_block(work->panels[KNOWN_FACTORS % 2], 0, 0, n, counts[part]);
        reals.dtype = KETLA_F64;
        reals.data = (double *)reals.data + part;
        reals.row_stride *= 2;
        reals.col_stride *= 2;
        ketla_matrix columns = ketla_block(a, 0, starts[part], n, counts[part]);
        rig_check(rig, ketla_copy(context, &reals, &columns));
    }
}

void write_known(bench_rig *rig, const known_matrix *known, ketla_matrix a) {
    int mark = rig->allocation_count;
    int64_t n = known->order, width = smaller(PANEL_COLUMNS, n);
    panel_work work;
    for (int i = 0; i < KNOWN_FACTORS; i++) {
        work.factors[i] = uploaded(rig, known->factors[i]);
        work.factors[i].flags |= KETLA_FLAG_CANONICAL;
    }
    work.panels[0] = rig_zeros(rig, KETLA_C128, n, width);
    work.panels[1] = rig_zeros(rig, KETLA_C128, n, width);
    work.fourier_plan = rig->vendor->plan_fourier(rig, work.panels[0]);
    for (int64_t first = 0; first < n; first += 2 * width) {
        write_columns(rig, &work, first, a);
    }
    rig_release(rig, mark);
}

static void apply_factor(ketla_sparse a, ketla_matrix x, double complex *spare) {
    const int32_t *offsets = a.offsets, *cols = a.col_indices;
    const double complex *values = a.values;
#pragma omp parallel for
    for (int64_t j = 0; j < x.cols; j++) {
        double complex *column = (double complex *)x.data + j * x.rows, *sums = spare + j * x.rows;
        for (int64_t i = 0; i < x.rows; i++) {
            sums[i] = 0;
            for (int32_t p = offsets[i]; p < offsets[i + 1]; p++) {
                sums[i] += values[p] * column[cols[p]];
            }
        }
        memcpy(column, sums, x.rows * sizeof *column);
    }
}

void apply_known(bench_rig *rig, const known_matrix *known, ketla_matrix x) {
    int mark = rig->allocation_count;
    void *plan = plan_host_fourier(rig, x);
    double complex *spare = rig_host(rig, matrix_bytes(x));
    for (int i = 0; i < KNOWN_FACTORS; i++) {
        if (i > 0) {
            host_fourier(rig, plan, x);
        }
        apply_factor(known->factors[i], x, spare);
    }
    rig_release(rig, mark);
}
