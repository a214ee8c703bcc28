/* A request for the derivative of a factorisation, of one matrix or of each block of a batch. */
#ifndef KETLA_DERIVATIVES_JOB_H
#define KETLA_DERIVATIVES_JOB_H

#include "core/lane.h"
#include "ketla/derivatives.h"

typedef enum kt_factorization { KT_OF_SVD, KT_OF_EIGH, KT_OF_QR, KT_OF_LQ } kt_factorization;

/* The outputs of a factorisation. Eigenvectors are a left factor. */
enum { KT_LEFT_FACTOR, KT_RIGHT_FACTOR, KT_VALUES, KT_FACTORS };

/* A "change" is a tangent in a pushforward, and a cotangent in a pullback. Each operand is an array
 * of `count` descriptors in either memory, or null. */
typedef struct kt_derivative_job {
    kt_factorization kind;
    bool forward;
    bool is_batch; /* whether a message names the block */
    int64_t count;
    const ketla_matrix *a; /* QR and LQ do without it */
    const ketla_matrix *factors[KT_FACTORS];
    const ketla_matrix *changes[KT_FACTORS];
    const ketla_matrix *a_change;
    ketla_truncation rule; /* all zero if there is none */
    ketla_derivative_options options;
} kt_derivative_job;

/* These return the names that the header gives the operands; null for one that the kind lacks. */
const char *kt_factor_name(const kt_derivative_job *job, int factor);
const char *kt_change_name(const kt_derivative_job *job, int factor);

static inline const char *kt_a_change_name(const kt_derivative_job *job) {
    return job->forward ? "da" : "a_bar";
}

/* Copies and checks the caller's options, which may be null. */
bool kt_read_derivative_options(kt_lane *lane, const ketla_derivative_options *given,
                                ketla_derivative_options *options);

/* These return the options' two tolerances, or their defaults. */
double kt_degeneracy_of(const ketla_derivative_options *options, ketla_dtype dtype, int64_t extent);
double kt_gauge_tolerance_of(const ketla_derivative_options *options, ketla_dtype dtype);

/* Checks the operands of a job whose rule and options have been read, and runs it. */
void kt_differentiate(kt_lane *lane, const kt_derivative_job *job, ketla_report *report);

/* These take checked jobs. The first treats `count` blocks from `first` on as one problem. */
void kt_differentiate_spectra(kt_lane *lane, const kt_derivative_job *job, int64_t first,
                              int64_t count, ketla_report *report);
void kt_differentiate_qr(kt_lane *lane, const kt_derivative_job *job, int64_t index);

#endif
