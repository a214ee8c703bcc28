/* The CPU backend's thresholds between algorithms. */
#ifndef KETLA_BACKENDS_CPU_TUNING_H
#define KETLA_BACKENDS_CPU_TUNING_H

#include "core/backend.h"

kt_tuning cpu_tuning(int threads);

#endif
