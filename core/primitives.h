/* The table's slots, as shared algorithms call them; see core/backend.h for what each computes.
 * Matrices are in the backend's memory and may be empty. Results mean nothing if the lane fails. */
#ifndef KETLA_CORE_PRIMITIVES_H
#define KETLA_CORE_PRIMITIVES_H

#include "core/lane.h"

/* Calls a slot if the lane is good and the condition holds, and releases its workspace. */
#define KT_CALL_SLOT(lane, condition, statement)                                                   \
    do {                                                                                           \
        if (kt_ok(lane) && (condition)) {                                                          \
            kt_mark slot_mark = kt_scratch_mark(lane);                                             \
            statement;                                                                             \
            kt_scratch_release(lane, slot_mark);                                                   \
        }                                                                                          \
    } while (0)

void kt_wait(kt_lane *lane);

/* Gives false if the backend has no threads of its own. */
bool kt_run_on_team(kt_lane *lane, int32_t count, void (*work)(void *job, int32_t i), void *job);

/* A plain matrix that outlives the call, and its release, also on a lane that has failed. */
ketla_matrix kt_allocate(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
void kt_deallocate(kt_lane *lane, ketla_matrix a);

/* No allocation above this can be used, though it might be granted. */
int64_t kt_available_bytes(kt_lane *lane);

/* How much scratch can be had, or at least `wanted`. Before a call takes any, this may give back
 * the arena to make room. */
int64_t kt_scratch_available(kt_lane *lane, int64_t wanted);

/* Whether the BLAS and factorisation slots can take this view as it is. */
bool kt_is_ready(ketla_matrix a);

/* a itself if it is ready, else a plain copy in scratch. */
ketla_matrix kt_make_ready(kt_lane *lane, ketla_matrix a);

/* The same two for what GEMM takes. */
bool kt_suits_blas(ketla_matrix a);
ketla_matrix kt_as_blas_operand(kt_lane *lane, ketla_matrix a);

/* Any views. */
void kt_copy_part(kt_lane *lane, kt_part part, double scale, ketla_matrix source,
                  ketla_matrix target);
void kt_copy(kt_lane *lane, ketla_matrix source, ketla_matrix target);
void kt_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta, ketla_matrix y);
void kt_fill(kt_lane *lane, double value, ketla_matrix a);
void kt_fill_complex(kt_lane *lane, ketla_scalar value, ketla_matrix a);
void kt_identity(kt_lane *lane, ketla_matrix a);
void kt_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a);
void kt_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases);
void kt_keep_leading(kt_lane *lane, double share, ketla_matrix a);
void kt_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
             ketla_matrix c);

/* c = a b, and c = c - a b. */
void kt_multiply(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c);
void kt_subtract_product(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c);

/* The factors are a column of any type that converts to a's. */
void kt_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a);

/* Views as the slots demand them. */
void kt_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a);
void kt_gram(kt_lane *lane, double alpha, ketla_matrix a, ketla_matrix g);
void kt_solve_triangular(kt_lane *lane, kt_side side, ketla_triangle triangle, ketla_matrix t,
                         ketla_matrix b);
void kt_multiply_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c);
int64_t kt_vendor_cholesky(kt_lane *lane, ketla_matrix a);
int64_t kt_vendor_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b);
void kt_vendor_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool kt_vendor_expand(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool kt_vendor_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w,
                    int64_t first, int64_t count);
bool kt_vendor_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u,
                   ketla_matrix s, ketla_matrix vh);
bool kt_bidiagonal_svd(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                       ketla_matrix s, ketla_matrix v);
void kt_apply_bidiagonal(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                         ketla_matrix v);
bool kt_vendor_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v);

/* The vendors' long sums lose digits in single precision. So for a matrix that is too tall, the
 * wrappers of reflect, expand_reflectors and svd work on copies in double precision. */
bool kt_is_too_tall(kt_lane *lane, ketla_dtype dtype, int64_t rows);

/* This part serves the workspace queries, and tells whether there is an optional slot. */
const kt_factor_table *kt_factor_slots(kt_lane *lane);

/* Fails the lane as unavailable if its backend has no sparse slots. */
void kt_require_sparse(kt_lane *lane);

/* The slots of these parts are called through KT_CALL_SLOT. Only the ragged part may be null. */
const kt_eigen_table *kt_eigen_slots(kt_lane *lane);
const kt_program_table *kt_program_slots(kt_lane *lane);
const kt_ragged_table *kt_ragged_slots(kt_lane *lane);
const kt_sparse_table *kt_sparse_slots(kt_lane *lane);
const kt_tensor_table *kt_tensor_slots(kt_lane *lane);

#endif
