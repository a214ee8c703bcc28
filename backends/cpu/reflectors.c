/* A group of reflectors is 1 - v t v^H. The parts first share the groups, to find each t, and then
 * the columns of c, to which each applies all groups. */
#include "backends/cpu/reflectors.h"

#include "backends/cpu/lapack.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/sweep.h"

enum { NARROW_GROUP = 32, WIDE_GROUP = 128, LEAST_COLUMNS = 16, COLUMN_GRAIN = 8 };

typedef struct application {
    kt_lane *lane;
    ketla_matrix reflectors, tau, c;
    int64_t group;
    ketla_matrix factors;          /* the groups' t, side by side */
    ketla_matrix overlaps, scaled; /* v^H c, and t times that */
} application;

/* A group's triangular factor costs as much as applying it to half as many columns. */
static int64_t group_for(int64_t count, int64_t cols) {
    return kt_min(count, kt_max(NARROW_GROUP, kt_min(WIDE_GROUP, cols / 192 * 16)));
}

int64_t cpu_reflector_elements(int64_t count) {
    return kt_size_product(group_for(count, count), 3 * count);
}

static ketla_matrix group_at(const application *job, int64_t j) {
    return ketla_block(job->reflectors, j, j, job->c.rows - j,
                       kt_min(job->group, job->tau.rows - j));
}

/* LAPACK's larft, but from one product: above the diagonal, column j of t is -tau_j t v^H v_j. */
static void find_factor(const application *job, int64_t first) {
    ketla_matrix v = group_at(job, first);
    ketla_matrix t = ketla_block(job->factors, 0, first, v.cols, v.cols);
    ketla_matrix top = kt_rows(v, 0, v.cols);
    cpu_copy(job->lane, KT_STRICT_LOWER, 1.0, top, top);
    cpu_fill(job->lane, ketla_real(1), ketla_diagonal(top));
    cpu_multiply(ketla_real(1), ketla_adjoint(v), v, ketla_real(0), t);
    const cpu_loops *loops = cpu_loops_for(v.dtype);
    ketla_scalar overlaps[WIDE_GROUP];
    for (int64_t j = 0; j < v.cols; j++) {
        ketla_scalar tau;
        cpu_run column = cpu_run_at(t, 0, j);
        loops->read(1, 1.0, cpu_run_at(job->tau, first + j, 0), &tau);
        loops->copy(j, 1.0, column, (cpu_run){overlaps, 1, false});
        loops->axpby(v.cols, ketla_real(0), column, ketla_real(0), column);
        cpu_run_sweep(&(cpu_sweep){ketla_block(t, 0, 0, j, j),
                                   .beta = ketla_complex(-tau.re, -tau.im), .factors = overlaps,
                                   .y = column.data});
        loops->write(1, &tau, cpu_run_at(t, j, j));
    }
}

static void find_factors(void *argument, int part, int parts) {
    const application *job = argument;
    for (int64_t j = part * job->group; j < job->tau.rows; j += parts * job->group) {
        find_factor(job, j);
    }
}

static void apply_groups(void *argument, int part, int parts) {
    const application *job = argument;
    cpu_span own = cpu_span_of(job->c.cols, COLUMN_GRAIN, part, parts);
    for (int64_t j = (job->tau.rows - 1) / job->group * job->group; j >= 0; j -= job->group) {
        ketla_matrix v = group_at(job, j);
        ketla_matrix c = ketla_block(job->c, j, own.first, v.rows, own.count);
        ketla_matrix overlaps = ketla_block(job->overlaps, 0, own.first, v.cols, own.count);
        ketla_matrix scaled = ketla_block(job->scaled, 0, own.first, v.cols, own.count);
        cpu_multiply(ketla_real(1), ketla_adjoint(v), c, ketla_real(0), overlaps);
        cpu_multiply(ketla_real(1), ketla_block(job->factors, 0, j, v.cols, v.cols), overlaps,
                     ketla_real(0), scaled);
        cpu_multiply(ketla_real(-1), v, scaled, ketla_real(1), c);
    }
}

void cpu_apply_reflectors(kt_lane *lane, cpu_crew *crew, ketla_matrix reflectors, ketla_matrix tau,
                          ketla_matrix c) {
    if (tau.rows == 0 || c.cols == 0) {
        return;
    }
    application job = {lane, reflectors, tau, c, .group = group_for(tau.rows, c.cols)};
    job.factors = cpu_work_matrix(lane, c.dtype, job.group, tau.rows);
    job.overlaps = cpu_work_matrix(lane, c.dtype, job.group, c.cols);
    job.scaled = cpu_work_matrix(lane, c.dtype, job.group, c.cols);
    if (lane->status == KETLA_OK) {
        cpu_share(crew, cpu_parts(crew, tau.rows, job.group), find_factors, &job);
        cpu_share(crew, cpu_parts(crew, c.cols, LEAST_COLUMNS), apply_groups, &job);
    }
}
