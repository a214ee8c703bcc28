/* The factorisations of a single matrix, for ragged batches and tensors to call on their own lane.
 * They are defined beside the public calls, in qr/qr.c, svd/svd.c and eigh/eigh.c. */
#ifndef KETLA_DENSE_COMMON_SINGLE_H
#define KETLA_DENSE_COMMON_SINGLE_H

#include "core/lane.h"
#include "ketla/eigen.h"
#include "ketla/qr.h"
#include "ketla/svd.h"

/* These factor one block of a batch, and check nothing. The factors are thin, and the values go to
 * a vector of any real type. Without `vectors`, q, u and vh are not written. With `lq`, q and r are
 * the factors of a's transpose. */
void kt_single_qr(kt_lane *lane, bool lq, ketla_algorithm algorithm, bool vectors, ketla_matrix a,
                  ketla_matrix q, ketla_matrix r, ketla_report *report);
void kt_single_svd(kt_lane *lane, ketla_algorithm algorithm, bool vectors, ketla_matrix a,
                   ketla_matrix u, ketla_matrix s, ketla_matrix vh, ketla_report *report);

/* This does the same for eigh. A null v asks for no vectors. With `dominant`, a may be a density
 * matrix, whose small values need not be resolved. */
void kt_single_eigh(kt_lane *lane, ketla_eigh_options options, bool dominant, ketla_matrix a,
                    ketla_matrix w, const ketla_matrix *v, ketla_report *report);

/* These do what the public calls do, checks included, but write to a report of the library's own. A
 * null truncation makes the last one ketla_eigh(). */
void kt_checked_qr(kt_lane *lane, bool lq, const ketla_matrix *a, const ketla_matrix *q,
                   const ketla_matrix *r, const ketla_qr_options *given, ketla_report *report);
void kt_checked_svd(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *truncation,
                    const ketla_matrix *u, const ketla_matrix *s, const ketla_matrix *vh,
                    const ketla_svd_options *options, ketla_report *report);
void kt_checked_eigh(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *truncation,
                     const ketla_matrix *w, const ketla_matrix *v,
                     const ketla_eigh_options *options, ketla_report *report);

/* A truncation of one matrix whose operands have been checked, but for the start. */
typedef struct kt_approximation {
    kt_block_kind kind;
    const ketla_matrix *a;
    const ketla_truncation *rule;
    ketla_ragged_options options;              /* `starts` is the one start, or null */
    const ketla_matrix *left, *values, *right; /* the caller's outputs, or null */
    int64_t capacity;
} kt_approximation;

/* This goes the other way: the approximate method is written for batches, in ragged/warm/. It
 * returns false, and has done nothing, if the exact method is to run. */
bool kt_approximate_single(kt_lane *lane, const kt_approximation *job, ketla_report *report);

#endif
