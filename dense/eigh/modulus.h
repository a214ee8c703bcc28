/* Hermitian eigenpairs in the order of their moduli, for a truncation by modulus. */
#ifndef KETLA_DENSE_EIGH_MODULUS_H
#define KETLA_DENSE_EIGH_MODULUS_H

#include "core/lane.h"

/* Returns the share of a matrix's norm within which two of its moduli are equal to rounding. */
double kt_modulus_tie(ketla_dtype dtype, int64_t order);

/* Returns ascending values of a matrix of this order by descending modulus, in host scratch. Where
 * two moduli tie, the positive value comes first, and the negative one is no larger than it. */
double *kt_order_by_modulus(kt_lane *lane, ketla_dtype dtype, int64_t order,
                            const double *ascending, int64_t count);

/* Returns the vectors of the first `count` values so ordered, in scratch. `vectors` has a column
 * for each ascending value, and only the wanted ones are read. */
ketla_matrix kt_gather_by_modulus(kt_lane *lane, const double *ordered, int64_t count,
                                  ketla_matrix vectors);

/* Lists a copy for each column of the target, which is to get the vector of that ordered value. */
void kt_list_copies_by_modulus(const double *ordered, ketla_matrix source, ketla_matrix target,
                               kt_block_copy *copies);

#endif
