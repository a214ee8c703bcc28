/* The derivatives of the exponential, for block tensors to call on their own lane. */
#ifndef KETLA_DERIVATIVES_EXPM_H
#define KETLA_DERIVATIVES_EXPM_H

#include "core/lane.h"

/* Takes da to dy if `forward`, and else y_bar to a_bar. The two may be null, or the same view. It
 * checks no descriptor. */
void kt_differentiate_expm(kt_lane *lane, bool forward, ketla_scalar t, ketla_matrix a,
                           const ketla_matrix *given, const ketla_matrix *result);

#endif
