/* The inner loops of the element-wise slots, each over a run of one column. */
#ifndef KETLA_BACKENDS_CPU_RUNS_H
#define KETLA_BACKENDS_CPU_RUNS_H

#include "core/backend.h"

typedef struct cpu_run {
    void *data;
    int64_t stride; /* in elements */
    bool conjugated;
} cpu_run;

/* The loops of one type. A run's length comes first. */
typedef struct cpu_loops {
    void (*copy)(int64_t length, double scale, cpu_run source, cpu_run target);
    void (*read)(int64_t length, double scale, cpu_run source, ketla_scalar *values);
    void (*write)(int64_t length, const ketla_scalar *values, cpu_run target);
    void (*axpby)(int64_t length, ketla_scalar alpha, cpu_run x, ketla_scalar beta, cpu_run y);
    /* y = x y, entry by entry. */
    void (*multiply)(int64_t length, cpu_run x, cpu_run y);
    double (*reduce)(int64_t length, kt_reduction reduction, double scale, cpu_run x);
    /* The first entry whose modulus is not below the threshold, or else the last. */
    int64_t (*search)(int64_t length, double threshold, cpu_run x);
    ketla_scalar (*dot)(int64_t length, cpu_run x, cpu_run y);
} cpu_loops;

const cpu_loops *cpu_loops_for(ketla_dtype dtype);

/* The run that goes down from entry (row, col). */
static inline cpu_run cpu_run_at(ketla_matrix a, int64_t row, int64_t col) {
    int64_t offset = (row * a.row_stride + col * a.col_stride) * ketla_dtype_size(a.dtype);
    return (cpu_run){(char *)a.data + offset, a.row_stride, kt_is_conjugated(a)};
}

#endif
