/* Reduction to upper bidiagonal form. */
#ifndef KETLA_BACKENDS_CPU_BIDIAGONAL_H
#define KETLA_BACKENDS_CPU_BIDIAGONAL_H

#include "core/backend.h"

/* The elements of workspace that the reduction takes. */
int64_t cpu_bidiagonal_elements(int64_t rows, int64_t cols);

/* The caller holds a team of so many threads. */
void cpu_bidiagonalize(kt_lane *lane, int threads, const kt_bidiagonal_form *form);

#endif
