/* A Krylov space of a size that is known beforehand. */
#ifndef KETLA_KRYLOV_FIXED_STEPS_H
#define KETLA_KRYLOV_FIXED_STEPS_H

#include "krylov/basis.h"

/* Fills an empty basis from its v, or stops where the space closes with at least `least` columns.
 * A smaller space goes on from a random vector. */
void kt_take_fixed_steps(kt_lane *lane, kt_basis *basis, int64_t least, const char *stage);

#endif
