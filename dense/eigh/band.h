/* The first stage of eigh: reducing a Hermitian matrix to a band. */
#ifndef KETLA_DENSE_EIGH_BAND_H
#define KETLA_DENSE_EIGH_BAND_H

#include "core/lane.h"

/* Waits for the stream, so that the fraction is true, and tells the progress callback. */
bool kt_report_stage(kt_lane *lane, const char *stage, double fraction);

int64_t kt_band_width(kt_lane *lane, ketla_dtype dtype, int64_t order);

/* These return how many reflectors are gathered before they are applied, and how many elements of
 * scratch that takes. */
int64_t kt_band_group(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t kt_band_scratch_elements(kt_lane *lane, ketla_dtype dtype, int64_t order);

/* Reduces a, which is ready and safely scaled, and has both triangles. Its lower triangle becomes
 * the band, of the width b above, and below that the reflectors of its last n - b rows, as from
 * geqrf. tau has an entry for each of those rows. Progress goes from 0 to `share`. */
void kt_reduce_to_band(kt_lane *lane, ketla_matrix a, ketla_matrix tau, double share);

#endif
