/* Stockham's self-sorting FFT, with one pass for each prime factor of the length. */
#include "bench/eigen/fourier.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* A plan is the roots of unity, and after them a spare copy of the matrix. */
void *plan_host_fourier(bench_rig *rig, ketla_matrix a) {
    double complex *roots = rig_host(rig, a.rows * (int64_t)sizeof *roots + matrix_bytes(a));
    for (int64_t k = 0; k < a.rows; k++) {
        roots[k] = cexp(-2 * M_PI * I * ((double)k / (double)a.rows));
    }
    return roots;
}

/* From interleaved transforms of length `done` to those of length done * radix. */
static void merge(const double complex *roots, int64_t n, int64_t done, int64_t radix,
                  const double complex *source, double complex *target) {
    int64_t count = n / (done * radix);
    for (int64_t frequency = 0; frequency < done * radix; frequency++) {
        const double complex *parts = source + frequency % done * radix * count;
        double complex *sums = target + frequency * count;
        memcpy(sums, parts, count * sizeof *sums);
        for (int64_t r = 1; r < radix; r++) {
            double complex root = roots[r * frequency * count % n];
            for (int64_t k = 0; k < count; k++) {
                sums[k] += root * parts[r * count + k];
            }
        }
    }
}

void host_fourier(bench_rig *rig, void *plan, ketla_matrix a) {
    (void)rig;
    double complex *roots = plan;
    int64_t n = a.rows;
#pragma omp parallel for
    for (int64_t j = 0; j < a.cols; j++) {
        double complex *column = (double complex *)a.data + j * n, *spare = roots + (j + 1) * n;
        for (int64_t done = 1, radix = 2; done < n; done *= radix) {
            while (n / done % radix != 0) {
                radix++;
            }
            merge(roots, n, done, radix, column, spare);
            memcpy(column, spare, n * sizeof *column);
        }
    }
}
