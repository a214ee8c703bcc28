/* This bidiagonalisation by panels reads the trailing matrix once a step, where LAPACK's gebrd
 * reads it twice (Howell, Demmel, Fulton, Hammarling and Marmol, 2008).
 *
 * A step needs A^H v, which gives the row r that the right reflector u is made from, and then A u.
 * But u is r with its first entry changed, and each entry of r needs only its own column of A. So
 * A r is summed up in the same pass, while those columns are in cache. */
#include "backends/cpu/bidiagonal.h"

#include <math.h>

#include "backends/cpu/panel.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/sweep.h"

/* The columns are dealt out to the parts in strips, so that they stay in one cache as the matrix
 * shrinks. */
enum { STRIP = 16, CACHED_BYTES = 256 << 10 };

/* The trailing matrix begins at entry (row, col) of a. */
typedef struct reduction {
    cpu_panel panel;
    const kt_bidiagonal_form *form;
    int64_t row, col;
    double complex tau;
    ketla_matrix v, y, r, product;
} reduction;

static ketla_matrix next_column(const cpu_panel *panel, ketla_matrix factor, int64_t row) {
    return ketla_block(factor, row, panel->used, factor.rows - row, 1);
}

static int count_parts(const reduction *job) {
    ketla_matrix a = job->form->left;
    int64_t useful =
        kt_min(kt_bytes(a.dtype, a.rows - job->row, a.cols - job->col) / CPU_SWEPT_BYTES,
               (a.cols - job->col) / STRIP);
    return cpu_steady_parts(job->panel.crew, useful);
}

/* Strips are counted from the last column. One part alone takes wider ones. */
static int64_t strip_width(const reduction *job, int parts) {
    ketla_matrix a = job->form->left;
    int64_t cached = CACHED_BYTES / kt_bytes(a.dtype, a.rows - job->row, STRIP);
    return parts > 1 ? STRIP : STRIP * kt_max(cached, 1);
}

/* Adds a's conjugated first row to y and r. Then r = r - tau a^H v, and product = (a without its
 * first row) r. */
static void sweep(void *argument, int part, int parts) {
    const reduction *job = argument;
    ketla_matrix a = job->form->left;
    ketla_matrix sum =
        part == 0 ? job->product : ketla_block(job->panel.sums, 0, part, job->product.rows, 1);
    cpu_clear_column(sum);
    int64_t width = strip_width(job, parts);
    int64_t own = ((a.cols - job->col + width - 1) / width - part + parts - 1) / parts;
    for (int64_t k = 0; k < own; k++) {
        /* Every other step goes backwards, and so starts with the columns that are in cache. */
        int64_t end = a.cols - (part + (job->row % 2 == 0 ? k : own - 1 - k) * parts) * width;
        int64_t first = kt_max(end - width, job->col);
        ketla_matrix row = ketla_adjoint(ketla_block(a, job->row, first, 1, end - first));
        ketla_matrix r = kt_rows(job->r, first - job->col, row.rows);
        cpu_combine_columns(1, row, 1, kt_rows(job->y, first - job->col, row.rows));
        cpu_combine_columns(1, row, 1, r);
        cpu_run_sweep(&(cpu_sweep){ketla_block(a, job->row, first, a.rows - job->row, end - first),
                                   cpu_scalar(-job->tau), job->v.data, r.data, ketla_real(1),
                                   r.data, sum.data, .skipped = 1});
    }
}

/* a = a - p q^H. */
static void update(void *argument, int part, int parts) {
    const reduction *job = argument;
    const cpu_panel *panel = &job->panel;
    ketla_matrix a = job->form->left;
    int64_t width = parts > 1 ? STRIP : a.cols;
    for (int64_t end = a.cols - part * width; end > job->col; end -= parts * width) {
        int64_t first = kt_max(end - width, job->col);
        cpu_multiply(ketla_real(-1), cpu_pending(panel, panel->p, job->row),
                     ketla_adjoint(kt_rows(cpu_pending(panel, panel->q, first), 0, end - first)),
                     ketla_real(1),
                     ketla_block(a, job->row, first, a.rows - job->row, end - first));
    }
}

static void reduce_step(reduction *job, int64_t i) {
    cpu_panel *panel = &job->panel;
    ketla_matrix a = job->form->left, p = panel->p, q = panel->q;
    ketla_matrix column = ketla_block(a, i, i, a.rows - i, 1);
    ketla_matrix v = job->v = next_column(panel, p, i);
    cpu_subtract_entries(panel, cpu_pending(panel, p, i), cpu_pending(panel, q, i), column);
    double complex tau = job->tau =
        cpu_make_reflector(column, kt_rows(job->form->left_tau, i, 1), v);
    int64_t rest = a.cols - i - 1;
    if (rest == 0) {
        return;
    }

    /* The left reflector subtracts v y^H, so y is what it takes from the conjugated row. */
    ketla_matrix trailing = ketla_block(a, job->row = i, job->col = i + 1, a.rows - i, rest);
    ketla_matrix r = job->r = ketla_block(job->form->right, i, i, rest, 1);
    ketla_matrix y = job->y = next_column(panel, q, i + 1);
    ketla_matrix x = job->product = ketla_block(p, i + 1, panel->used + 1, a.rows - i - 1, 1);
    cpu_clear_column(y);
    cpu_subtract_entries(panel, cpu_pending(panel, q, i + 1), cpu_pending(panel, p, i), y);
    cpu_copy_column(y, r);
    cpu_add_product(panel, tau, cpu_pending(panel, q, i + 1), cpu_pending(panel, p, i), v, r);
    int parts = count_parts(job);
    cpu_share(panel->crew, parts, sweep, job);
    cpu_add_sums(panel, parts, x);
    cpu_combine_columns(-1, r, 1, y);
    panel->used++;

    /* The right reflector subtracts x u^H, with u = (r - beta e_1) / (r_1 - beta). */
    ketla_matrix u = next_column(panel, q, i + 1);
    ketla_matrix below = kt_rows(trailing, 1, x.rows);
    double complex leading = cpu_first_entry(r);
    tau = cpu_make_reflector(r, kt_rows(job->form->right_tau, i, 1), u);
    double beta = creal(cpu_first_entry(r));
    if (tau != 0 && fabs(beta) > sqrt(kt_is_single(a.dtype) ? (double)FLT_MIN : DBL_MIN)) {
        double complex factor = tau / (leading - beta);
        cpu_combine_columns(-beta * factor, kt_columns(below, 0, 1), factor, x);
    } else {
        /* The product with so small a row has lost digits to underflow. */
        cpu_clear_column(x);
        cpu_run_sweep(&(cpu_sweep){below, .beta = cpu_scalar(tau), .factors = u.data, .y = x.data});
    }
    cpu_add_product(panel, -tau, cpu_pending(panel, p, i + 1), cpu_pending(panel, q, i + 1), u, x);
    panel->used++;
}

void cpu_bidiagonalize(kt_lane *lane, cpu_crew *crew, const kt_bidiagonal_form *form) {
    reduction job = {cpu_new_panel(lane, crew, form->left), .form = form};
    for (int64_t i = 0; i < form->left.cols && lane->status == KETLA_OK; i++) {
        reduce_step(&job, i);
        if (job.panel.used == job.panel.p.cols && i + 1 < form->left.cols) {
            job.row = job.col = i + 1;
            cpu_share(crew, count_parts(&job), update, &job);
            job.panel.used = 0;
        }
    }
}
