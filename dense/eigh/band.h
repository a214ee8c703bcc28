/* The first stage of eigh: reducing a Hermitian matrix to a band. */
#ifndef KETLA_DENSE_EIGH_BAND_H
#define KETLA_DENSE_EIGH_BAND_H

#include "core/lane.h"

/* Waits for the stream, so that the fraction is true, and tells the progress callback. */
bool kt_report_stage(kt_lane *lane, const char *stage, double fraction);

/* Returns the width of the band for a call that may find so many vectors. */
int64_t kt_band_width(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);

/* These return how many reflectors are gathered before they are applied, and how many elements of
 * scratch that takes. */
int64_t kt_band_group(kt_lane *lane, int64_t order, int64_t width);
int64_t kt_band_scratch_elements(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t width);

/* Reduces a, which is ready and safely scaled, and has both triangles. Its lower triangle becomes
 * the band, of that width b, and below that the reflectors of its last n - b rows, as from
 * geqrf. tau has an entry for each of those rows. Progress goes from 0 to `share`. */
void kt_reduce_to_band(kt_lane *lane, ketla_matrix a, int64_t width, ketla_matrix tau,
                       double share);

#endif
