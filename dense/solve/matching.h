/* Scaling a square matrix so that the largest term of its determinant is about 1. */
#ifndef KETLA_DENSE_SOLVE_MATCHING_H
#define KETLA_DENSE_SOLVE_MATCHING_H

#include "core/lane.h"

/* Scales the rows and columns of a finite matrix by powers of two, into `scaled` of f64 or c128,
 * and sets *growth to log2 of the factor on its determinant. No entry is then much above 1, and
 * those of one permutation are near 1. The entries pass through the host. Returns false, and writes
 * nothing, if every permutation meets a zero. */
bool kt_scale_by_matching(kt_lane *lane, ketla_matrix a, ketla_matrix scaled, int64_t *growth);

#endif
