#include "backends/cpu/panel.h"

#include <string.h>

#include "backends/cpu/lapack.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/sweep.h"

enum { CACHE_LINE = 64, SUMMED_BYTES = 6 << 10 };

/* Columns that are an odd number of cache lines apart spread over all sets of the cache. */
static ketla_matrix spread_matrix(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    int64_t line = CACHE_LINE / kt_max(ketla_dtype_size(dtype), 1);
    return kt_rows(cpu_work_matrix(lane, dtype, ((rows / line + 1) | 1) * line, cols), 0, rows);
}

static int64_t panel_width(int64_t cols) {
    return 2 * kt_min(CPU_PANEL, cols);
}

/* A part has four columns at least. */
static int64_t most_parts(int64_t cols) {
    return kt_min(CPU_MOST_PARTS, (cols + 3) / 4);
}

int64_t cpu_panel_elements(int64_t rows, int64_t cols) {
    int64_t padding = CACHE_LINE / 2;
    return kt_size_sum(kt_size_product(rows + cols + 2 * padding + 1, panel_width(cols)),
                       kt_size_product(rows + padding, most_parts(cols)));
}

cpu_panel cpu_new_panel(kt_lane *lane, cpu_crew *crew, ketla_matrix a) {
    cpu_panel panel = {lane, .crew = crew};
    panel.p = spread_matrix(lane, a.dtype, a.rows, panel_width(a.cols));
    panel.q = spread_matrix(lane, a.dtype, a.cols, panel_width(a.cols));
    panel.small = cpu_work_matrix(lane, a.dtype, panel_width(a.cols), 1);
    panel.sums = spread_matrix(lane, a.dtype, a.rows, cpu_parts(crew, most_parts(a.cols), 1));
    return panel;
}

int cpu_steady_parts(const cpu_crew *crew, int64_t useful) {
    int threads = cpu_parts(crew, CPU_MOST_PARTS, 1);
    int parts = 1;
    while (parts < threads && 2 * parts <= useful) {
        parts *= 2;
    }
    return useful >= threads ? threads : parts;
}

double complex cpu_first_entry(ketla_matrix a) {
    ketla_scalar value;
    cpu_loops_for(a.dtype)->read(1, 1.0, cpu_run_at(a, 0, 0), &value);
    /* The C library has CMPLX() for GCC alone. */
    return __builtin_complex(value.re, value.im);
}

void cpu_copy_column(ketla_matrix source, ketla_matrix target) {
    cpu_loops_for(target.dtype)
        ->copy(target.rows, 1.0, cpu_run_at(source, 0, 0), cpu_run_at(target, 0, 0));
}

void cpu_clear_column(ketla_matrix column) {
    memset(column.data, 0, (size_t)kt_bytes(column.dtype, column.rows, 1));
}

void cpu_combine_columns(double complex alpha, ketla_matrix x, double complex beta,
                         ketla_matrix y) {
    cpu_loops_for(y.dtype)->axpby(y.rows, cpu_scalar(alpha), cpu_run_at(x, 0, 0), cpu_scalar(beta),
                                  cpu_run_at(y, 0, 0));
}

static void add_columns(ketla_scalar beta, ketla_matrix a, const void *factors, ketla_matrix y) {
    cpu_run_sweep(&(cpu_sweep){a, .beta = beta, .factors = factors, .y = y.data});
}

void cpu_subtract_entries(const cpu_panel *panel, ketla_matrix left, ketla_matrix right,
                          ketla_matrix y) {
    if (panel->used > 0) {
        cpu_copy_column(ketla_adjoint(kt_rows(right, 0, 1)), kt_rows(panel->small, 0, panel->used));
        add_columns(ketla_real(-1), left, panel->small.data, y);
    }
}

void cpu_add_product(const cpu_panel *panel, double complex alpha, ketla_matrix left,
                     ketla_matrix right, ketla_matrix x, ketla_matrix y) {
    cpu_clear_column(panel->small);
    cpu_run_sweep(&(cpu_sweep){right, ketla_real(1), x.data, .dots = panel->small.data});
    add_columns(cpu_scalar(alpha), left, panel->small.data, y);
}

typedef struct summing {
    ketla_matrix sums, y;
} summing;

static void add_rows(void *argument, int part, int parts) {
    const summing *job = argument;
    ketla_scalar ones[CPU_MOST_PARTS];
    ketla_dtype dtype = job->y.dtype;
    cpu_loops_for(dtype)->write(1, &(ketla_scalar){1, 0}, (cpu_run){ones, 1, false});
    cpu_loops_for(dtype)->copy(job->sums.cols, 1.0, (cpu_run){ones, 0, false},
                               (cpu_run){ones, 1, false});
    cpu_span rows = cpu_span_of(job->y.rows, CACHE_LINE / 4, part, parts);
    add_columns(ketla_real(1), kt_rows(job->sums, rows.first, rows.count), ones,
                kt_rows(job->y, rows.first, rows.count));
}

void cpu_add_sums(const cpu_panel *panel, int parts, ketla_matrix y) {
    if (parts > 1) {
        summing job = {ketla_block(panel->sums, 0, 1, y.rows, parts - 1), y};
        int64_t bytes = kt_bytes(y.dtype, y.rows, parts - 1);
        cpu_share(panel->crew, cpu_parts(panel->crew, bytes, SUMMED_BYTES), add_rows, &job);
    }
}

double complex cpu_make_reflector(ketla_matrix column, ketla_matrix tau, ketla_matrix copy) {
    void *rest = (char *)column.data + ketla_dtype_size(column.dtype);
    if (ketla_dtype_is_complex(column.dtype)) {
        BY_PRECISION(column.dtype, LAPACKE_clarfg_work, LAPACKE_zlarfg_work, ROWS(column),
                     column.data, rest, 1, tau.data);
    } else {
        BY_PRECISION(column.dtype, LAPACKE_slarfg_work, LAPACKE_dlarfg_work, ROWS(column),
                     column.data, rest, 1, tau.data);
    }
    cpu_copy_column(column, copy);
    cpu_loops_for(copy.dtype)->write(1, &(ketla_scalar){1, 0}, cpu_run_at(copy, 0, 0));
    return cpu_first_entry(tau);
}
