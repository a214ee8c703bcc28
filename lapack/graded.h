#ifndef KETLA_LAPACK_GRADED_H
#define KETLA_LAPACK_GRADED_H

#include <stdbool.h>

#include "ketla/matrix.h"

/* Tells whether a nonzero row or column of a column-major host matrix has no entry above
 * sqrt(epsilon) times the largest of all. */
bool kt_is_steeply_graded(ketla_matrix a);

#endif
