/* Reductions of any views in the backend's memory to host values. They wait on the lane's stream,
 * and give zero or null if the lane fails. */
#ifndef KETLA_CORE_REDUCTIONS_H
#define KETLA_CORE_REDUCTIONS_H

#include "core/lane.h"

/* Over all entries of scale * a. */
double kt_reduce(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a);

/* One value for each column, in host scratch. */
double *kt_reduce_columns(kt_lane *lane, kt_reduction reduction, ketla_matrix a);

/* The largest of those values. */
double kt_worst_column(kt_lane *lane, kt_reduction reduction, ketla_matrix a);

/* (column j of x)^H (column j of y) for each j, summed in f64, in host scratch. */
ketla_scalar *kt_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y);

/* The same into a plain c128 column in the backend's memory. This one does not wait. */
void kt_queue_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results);

ketla_scalar kt_dot(kt_lane *lane, ketla_matrix x, ketla_matrix y);

#endif
