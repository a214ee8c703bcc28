/* What the SVD and eigh leave free: the phase of each vector, which the sign convention fixes, and
 * the basis of a multiplet, which nothing fixes. */
#ifndef KETLA_DERIVATIVES_GAUGE_H
#define KETLA_DERIVATIVES_GAUGE_H

#include "derivatives/gaps.h"

/* The first turns a block's tangents so that they keep the sign convention. The second is its
 * adjoint, after which the cotangents are those of a loss that does not depend on the phases. */
void kt_hold_phases(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b);
void kt_pull_back_phases(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b);

/* Takes L^H L_bar + R^H R_bar, whose skew part is how the loss changes as the vectors turn among
 * themselves. Fails if it changes within a multiplet. Returns the skew part, with zeros for the
 * close pairs in which it is only rounding. */
ketla_matrix kt_check_gauge(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            ketla_matrix turning);

/* Takes U^H da V, whose diagonal the block has as its values' changes, and fails if it splits a
 * multiplet. */
void kt_refuse_splitting(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                         ketla_matrix coupling);

#endif
