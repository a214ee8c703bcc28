/* Keeping a factorisation's numbers finite: refusing NaN and Inf, and scaling by powers of two. */
#ifndef KETLA_CORE_SCALING_H
#define KETLA_CORE_SCALING_H

#include "core/lane.h"

/* A power of four, so that its root is exact too, that takes entries of this size to where their
 * squares, down to rounding level, neither overflow nor underflow. 1 for ordinary sizes. */
double kt_safe_scale(ketla_dtype dtype, double largest);

/* Names the NaN or Inf in a block that starts at this entry of the diagonal. */
void kt_refuse_nonfinite(kt_lane *lane, const char *name, ketla_matrix block, int64_t offset);

/* The safe scale for a view in the backend's memory. Fails, naming the entry, on NaN or Inf. */
double kt_inspect(kt_lane *lane, const char *name, ketla_matrix a);

void kt_apply_scale(kt_lane *lane, double scale, ketla_matrix work);

/* For a matrix that will be divided by, whose safe scale is given: a scale that also keeps its
 * smallest rows and columns in range. */
double kt_centred_scale(kt_lane *lane, double safe_scale, ketla_matrix a);

/* Inspects a working copy, scales it in place, and gives the scale. */
double kt_scale_safely(kt_lane *lane, const char *name, ketla_matrix work);

/* Loads and inspects the Hermitian matrix in one triangle of the caller's. It does not scale it. */
double kt_load_hermitian(kt_lane *lane, const char *name, ketla_triangle triangle,
                         ketla_matrix outside, ketla_matrix work);

bool kt_is_finite(kt_lane *lane, ketla_matrix a);

/* Fails with KETLA_ERROR_OVERFLOW unless the value fits the type. */
bool kt_check_fits(kt_lane *lane, const char *name, ketla_dtype dtype, double value);

/* result = result * numerator / denominator, for two scales; fails if it then is not finite. */
void kt_unscale(kt_lane *lane, const char *name, double numerator, double denominator,
                ketla_matrix result);

#endif
