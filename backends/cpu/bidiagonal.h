/* Reduction to upper bidiagonal form. */
#ifndef KETLA_BACKENDS_CPU_BIDIAGONAL_H
#define KETLA_BACKENDS_CPU_BIDIAGONAL_H

#include "backends/cpu/crew.h"

/* Takes the workspace of a panel (panel.h). */
void cpu_bidiagonalize(kt_lane *lane, cpu_crew *crew, const kt_bidiagonal_form *form);

#endif
