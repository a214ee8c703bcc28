/* The single calls without their checks, for the blocks of a batch. The factors are thin, and the
 * values go to a vector of any real type. */
#ifndef KETLA_DENSE_SINGLE_H
#define KETLA_DENSE_SINGLE_H

#include "core/lane.h"

/* With `lq`, q and r are those of a's transpose. */
void kt_single_qr(kt_lane *lane, bool lq, ketla_algorithm algorithm, ketla_matrix a, ketla_matrix q,
                  ketla_matrix r, ketla_report *report);
void kt_single_svd(kt_lane *lane, ketla_algorithm algorithm, ketla_matrix a, ketla_matrix u,
                   ketla_matrix s, ketla_matrix vh, ketla_report *report);
void kt_single_eigh(kt_lane *lane, ketla_algorithm algorithm, ketla_triangle triangle,
                    ketla_matrix a, ketla_matrix w, ketla_matrix v, ketla_report *report);

#endif
