/* The CPU backend's table. */
#ifndef KETLA_BACKENDS_CPU_TABLE_H
#define KETLA_BACKENDS_CPU_TABLE_H

#include "core/backend.h"

extern const kt_backend kt_cpu_backend;

#endif
