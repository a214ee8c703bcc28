/* Applying many Householder reflectors. The caller leads a crew. */
#ifndef KETLA_BACKENDS_CPU_REFLECTORS_H
#define KETLA_BACKENDS_CPU_REFLECTORS_H

#include "backends/cpu/crew.h"

/* The elements of workspace that cpu_apply_reflectors() takes for so many reflectors and columns.
 */
int64_t cpu_reflector_elements(int64_t count);

/* c = H_0 H_1 ... c, for the reflectors under the diagonal of a plain matrix, whose other entries
 * are destroyed. This is ormqr, with groups wide enough for its products to run at full speed. */
void cpu_apply_reflectors(kt_lane *lane, cpu_crew *crew, ketla_matrix reflectors, ketla_matrix tau,
                          ketla_matrix c);

#endif
