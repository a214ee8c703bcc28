/* The derivatives of the polar decomposition, for block tensors to call on their own lane. */
#ifndef KETLA_DERIVATIVES_POLAR_H
#define KETLA_DERIVATIVES_POLAR_H

#include "derivatives/job.h"

/* The changes are tangents if `forward`, and else cotangents. Each may be null. */
typedef struct kt_polar_job {
    bool forward;
    const ketla_matrix *a, *a_change, *u_change, *p_change;
    ketla_derivative_options options;
} kt_polar_job;

/* It checks no descriptor. */
void kt_differentiate_polar(kt_lane *lane, const kt_polar_job *job);

#endif
