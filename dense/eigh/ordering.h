/* Sorting a matrix's columns by keys on the host. */
#ifndef KETLA_DENSE_EIGH_ORDERING_H
#define KETLA_DENSE_EIGH_ORDERING_H

#include "core/lane.h"

/* Returns the indices in the ascending order of sign * keys, or null if the lane has failed. */
int64_t *kt_order_by(kt_lane *lane, double sign, const double *keys, int64_t count);

/* Column j of the target becomes column order[j] of the source. */
void kt_gather_columns(kt_lane *lane, const int64_t *order, ketla_matrix source,
                       ketla_matrix target);

/* This does the same within one matrix. */
void kt_permute_columns(kt_lane *lane, const int64_t *order, ketla_matrix a);

#endif
