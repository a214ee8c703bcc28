/* What the reductions to bidiagonal and tridiagonal form share. Within a panel of steps, the matrix
 * is a - p q^H, and each step adds two columns to p and to q. The caller leads a crew. */
#ifndef KETLA_BACKENDS_CPU_PANEL_H
#define KETLA_BACKENDS_CPU_PANEL_H

#include <complex.h>

#include "backends/cpu/crew.h"

/* A panel has so many steps, and a part of a sweep reads at least so many bytes. */
enum { CPU_PANEL = 16, CPU_SWEPT_BYTES = 32 << 10 };

typedef struct cpu_panel {
    kt_lane *lane;
    cpu_crew *crew;
    ketla_matrix p, q;
    int64_t used;       /* columns of each */
    ketla_matrix small; /* a row of p or q, or a product with one of them */
    ketla_matrix sums;  /* a column for each part of a sweep */
} cpu_panel;

/* Returns the elements of workspace that a panel takes for a matrix of these extents. */
int64_t cpu_panel_elements(int64_t rows, int64_t cols);
cpu_panel cpu_new_panel(kt_lane *lane, cpu_crew *crew, ketla_matrix a);

/* Returns at most so many parts. Their number is that of the threads or a power of two, so that it
 * seldom changes as the matrix shrinks. */
int cpu_steady_parts(const cpu_crew *crew, int64_t useful);

/* Returns the columns in use of p or q, from a row on. */
static inline ketla_matrix cpu_pending(const cpu_panel *panel, ketla_matrix factor, int64_t row) {
    return ketla_block(factor, row, 0, factor.rows - row, panel->used);
}

static inline ketla_scalar cpu_scalar(double complex value) {
    return ketla_complex(creal(value), cimag(value));
}

double complex cpu_first_entry(ketla_matrix a);

/* These are the element slots for one column, without their overhead. */
void cpu_copy_column(ketla_matrix source, ketla_matrix target);
void cpu_clear_column(ketla_matrix column);
void cpu_combine_columns(double complex alpha, ketla_matrix x, double complex beta, ketla_matrix y);

/* y = y - left (the first row of right)^H. */
void cpu_subtract_entries(const cpu_panel *panel, ketla_matrix left, ketla_matrix right,
                          ketla_matrix y);

/* y = y + alpha left right^H x. */
void cpu_add_product(const cpu_panel *panel, double complex alpha, ketla_matrix left,
                     ketla_matrix right, ketla_matrix x, ketla_matrix y);

/* Adds to y the leading rows of the sums of all parts but the first. */
void cpu_add_sums(const cpu_panel *panel, int parts, ketla_matrix y);

/* LAPACK's larfg on a plain column: leaves beta in its first entry and the rest of the reflector
 * under it. Also copies the reflector with its leading 1, and writes and returns tau. */
double complex cpu_make_reflector(ketla_matrix column, ketla_matrix tau, ketla_matrix copy);

#endif
