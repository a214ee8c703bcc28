/* Dense inputs. Each is made in the backend's memory in double precision, then rounded. */
#ifndef KETLA_BENCH_INPUTS_H
#define KETLA_BENCH_INPUTS_H

#include "bench/rig.h"

typedef enum input_kind {
    INPUT_GAUSSIAN,
    INPUT_GRADED,         /* Haar factors; values fall from 1 to 1e-14, or 1e-6 in single */
    INPUT_RANK_DEFICIENT, /* a Gaussian product of half rank */
    INPUT_THETA,          /* a DMRG wave function: $KETLA_CORPUS/dmrg/theta.npy */
    INPUT_POWER,          /* Haar factors; value i is (-1)^i (1 + i)^-2.5 */
    INPUT_KIND_COUNT
} input_kind;

typedef struct input_spec {
    input_kind kind;
    ketla_dtype dtype;
    int64_t rows, cols;
    uint64_t draw; /* random inputs that differ in this are independent */
} input_spec;

extern const char *const input_names[INPUT_KIND_COUNT];

ketla_matrix make_gaussian(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                           uint64_t seed);

ketla_matrix make_input(bench_rig *rig, input_spec spec);

/* (a + ah) / 2, for plain square a. */
ketla_matrix hermitian_part(bench_rig *rig, ketla_matrix a);

/* The Hermitian part of the input; Haar factors are equal, and so keep their spectrum. */
ketla_matrix make_hermitian_input(bench_rig *rig, input_spec spec);

/* The values of INPUT_POWER, with their signs, on the host. */
double *power_spectrum(bench_rig *rig, int64_t count);

/* The singular values that make_input() gives, on the host, or null if they are not known. Rounding
 * to single precision moves them, so they count as unknown there. */
const double *known_spectrum(bench_rig *rig, input_spec spec);

#endif
