/* Whether strided views share memory. The views have passed their own checks. */
#ifndef KETLA_CORE_OVERLAP_H
#define KETLA_CORE_OVERLAP_H

#include "core/view.h"
#include "ketla/tensor.h"

/* Whether both name the same entries in the same way. */
bool kt_is_same_view(ketla_matrix a, ketla_matrix b);

typedef struct kt_byte_range {
    int64_t lowest, highest;
} kt_byte_range;

/* For a view that is not empty. */
kt_byte_range kt_range_of(const ketla_matrix *a);

bool kt_overlaps_itself(ketla_matrix a);

/* Exact, so interleaved views are told apart; only a search of millions of steps, which takes
 * unrelated strides within one array, is given up and counted as an overlap. */
bool kt_overlap(ketla_matrix a, ketla_matrix b);

/* The same for tensors that have strides and are not empty. */
bool kt_tensors_overlap(const ketla_tensor *a, const ketla_tensor *b);

#endif
