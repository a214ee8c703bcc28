/* Writing an SVD to the caller's outputs. */
#ifndef KETLA_DENSE_SVD_OUTPUTS_H
#define KETLA_DENSE_SVD_OUTPUTS_H

#include "dense/svd/problem.h"

typedef struct kt_svd_outputs {
    const ketla_matrix *u, *s, *vh;
} kt_svd_outputs;

/* Reports the cut, undoes the scale or renormalises, fixes the signs, and absorbs s. Of the
 * problem's matrix it reads only the type. */
void kt_store_svd(kt_lane *lane, const kt_svd_problem *problem, const kt_svd *svd,
                  kt_svd_outputs out, int64_t capacity, ketla_report *report);

#endif
