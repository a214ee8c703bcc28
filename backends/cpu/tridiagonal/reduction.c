/* The reduction by panels of Dongarra, Hammarling and Sorensen (1989). With the reflector
 * 1 - tau v v^H, a step subtracts v w^H + w v^H, where y = tau A v and w = y - (tau y^H v / 2) v.
 *
 * The lower triangle is cut into strips of columns, whose diagonal tiles are kept whole. Each strip
 * stays with one part, so the matrix spreads over the caches of all threads. */
#include "backends/cpu/tridiagonal/reduction.h"

#include "backends/cpu/panel.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/sweep.h"

enum { STRIP = CPU_PANEL };

typedef struct reduction {
    cpu_panel panel;
    ketla_matrix a;
    int64_t first; /* of the trailing matrix's rows and columns */
    ketla_matrix v, y;
} reduction;

static int count_parts(const reduction *job) {
    int64_t order = job->a.rows - job->first;
    int64_t useful = kt_bytes(job->a.dtype, order, order / 2) / CPU_SWEPT_BYTES;
    return cpu_steady_parts(job->panel.crew, kt_min(useful, order / STRIP));
}

static int64_t count_rounds(const reduction *job, int parts) {
    return ((job->a.cols - 1) / STRIP - job->first / STRIP) / parts + 1;
}

/* The strips are dealt from the last, there and back, which evens out their heights. Returns the
 * part's columns in one round. */
static cpu_span strip_of(const reduction *job, int64_t round, int part, int parts) {
    int64_t dealt = round * parts + (round % 2 == 0 ? part : parts - 1 - part);
    int64_t start = ((job->a.cols - 1) / STRIP - dealt) * STRIP;
    int64_t first = kt_max(start, job->first);
    return (cpu_span){first, kt_max(kt_min(start + STRIP, job->a.cols) - first, 0)};
}

static ketla_matrix from_diagonal(ketla_matrix a, cpu_span strip) {
    return ketla_block(a, strip.first, strip.first, a.rows - strip.first, strip.count);
}

/* y = a v. */
static void sweep(void *argument, int part, int parts) {
    const reduction *job = argument;
    int64_t size = ketla_dtype_size(job->a.dtype);
    ketla_matrix sum = part == 0 ? job->y : ketla_block(job->panel.sums, 0, part, job->y.rows, 1);
    cpu_clear_column(sum);
    int64_t rounds = count_rounds(job, parts);
    for (int64_t k = 0; k < rounds; k++) {
        /* Every other step goes backwards, and so starts with the columns that are in cache. */
        cpu_span strip = strip_of(job, job->first % 2 == 0 ? k : rounds - 1 - k, part, parts);
        if (strip.count > 0) {
            const char *v = (const char *)job->v.data + (strip.first - job->first) * size;
            char *y = (char *)sum.data + (strip.first - job->first) * size;
            cpu_run_sweep(&(cpu_sweep){from_diagonal(job->a, strip), ketla_real(1), v, y,
                                       ketla_real(1), v, y + strip.count * size, strip.count});
        }
    }
}

static void complete_tile(kt_lane *lane, ketla_matrix strip) {
    ketla_matrix tile = kt_rows(strip, 0, strip.cols);
    cpu_copy(lane, KT_HERMITIAN_LOWER, 1.0, tile, tile);
}

/* a = a - p q^H. Rounding would leave the diagonal tiles short of Hermitian. */
static void update(void *argument, int part, int parts) {
    const reduction *job = argument;
    const cpu_panel *panel = &job->panel;
    for (int64_t round = 0; round < count_rounds(job, parts); round++) {
        cpu_span strip = strip_of(job, round, part, parts);
        if (strip.count > 0 && panel->used > 0) {
            ketla_matrix q = kt_rows(cpu_pending(panel, panel->q, strip.first), 0, strip.count);
            cpu_multiply(ketla_real(-1), cpu_pending(panel, panel->p, strip.first),
                         ketla_adjoint(q), ketla_real(1), from_diagonal(job->a, strip));
        }
        if (strip.count > 0) {
            complete_tile(panel->lane, from_diagonal(job->a, strip));
        }
    }
}

static void reduce_step(reduction *job, int64_t i, ketla_matrix taus) {
    cpu_panel *panel = &job->panel;
    ketla_matrix p = panel->p, q = panel->q;
    int64_t rest = job->a.rows - i - 1;
    ketla_matrix column = ketla_block(job->a, i, i, rest + 1, 1);
    cpu_subtract_entries(panel, cpu_pending(panel, p, i), cpu_pending(panel, q, i), column);
    if (rest == 0) {
        return;
    }
    ketla_matrix v = job->v = ketla_block(p, i + 1, panel->used, rest, 1);
    ketla_matrix y = job->y = ketla_block(p, i + 1, panel->used + 1, rest, 1);
    double complex tau = cpu_make_reflector(kt_rows(column, 1, rest), kt_rows(taus, i, 1), v);
    job->first = i + 1;
    int parts = count_parts(job);
    cpu_share(panel->crew, parts, sweep, job);
    cpu_add_sums(panel, parts, y);
    cpu_add_product(panel, -1, cpu_pending(panel, p, i + 1), cpu_pending(panel, q, i + 1), v, y);

    /* So far y lacks its factor tau. */
    ketla_scalar overlap =
        cpu_loops_for(y.dtype)->dot(rest, cpu_run_at(y, 0, 0), cpu_run_at(v, 0, 0));
    cpu_combine_columns(-creal(tau * conj(tau)) * overlap.re / 2, v, tau, y);
    cpu_copy_column(y, ketla_block(q, i + 1, panel->used, rest, 1));
    cpu_copy_column(v, ketla_block(q, i + 1, panel->used + 1, rest, 1));
    panel->used += 2;
}

void cpu_reduce_hermitian(kt_lane *lane, cpu_crew *crew, ketla_matrix a, ketla_matrix tau) {
    reduction job = {cpu_new_panel(lane, crew, a), .a = a};
    for (int64_t i = 0; i < a.cols && lane->status == KETLA_OK; i++) {
        if (i % CPU_PANEL == 0) {
            job.first = i;
            cpu_share(crew, count_parts(&job), update, &job);
            job.panel.used = 0;
        }
        reduce_step(&job, i, tau);
    }
}
