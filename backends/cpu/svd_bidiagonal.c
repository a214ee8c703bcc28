/* The SVD by our own bidiagonalisation and divide and conquer, transforming back only the
 * vectors that are wanted. */
#include "backends/cpu/bidiagonal.h"
#include "backends/cpu/conquer/conquer.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/panel.h"
#include "backends/cpu/reflectors.h"
#include "backends/cpu/slots.h"

typedef struct svd_job {
    kt_lane *lane;
    const kt_bidiagonal_form *form;
    ketla_matrix u, s, v;
    bool converged;
} svd_job;

int64_t cpu_bidiagonal_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    (void)lane;
    int64_t square = kt_size_product(cols, cols);
    int64_t own = kt_size_sum(kt_size_sum(square, cpu_panel_elements(rows, cols)),
                              2 * (cols + cpu_reflector_elements(cols)));
    int64_t real = kt_size_sum(kt_size_product(2, square), cpu_conquer_elements(cols, 2));
    int64_t bytes =
        kt_size_sum(kt_bytes(dtype, own, 1), kt_bytes(ketla_dtype_real(dtype), real, 1));
    return cpu_with_spares(kt_size_sum(bytes, cpu_conquer_bytes(cols)));
}

static ketla_matrix real_diagonal(ketla_matrix a) {
    return kt_real_parts(ketla_diagonal(a));
}

/* Without vectors, LAPACK's bdsqr runs dqds, which finds even the smallest values accurately. */
static bool find_values(const svd_job *job) {
    ketla_matrix s = job->s;
    ketla_matrix work = cpu_work_matrix(job->lane, s.dtype, s.rows, 5);
    if (job->lane->status != KETLA_OK) {
        return false;
    }
    cpu_copy(job->lane, KT_ALL, 1.0, real_diagonal(job->form->left), s);
    if (s.rows > 1) {
        cpu_copy(job->lane, KT_ALL, 1.0, real_diagonal(job->form->right),
                 ketla_vector(s.dtype, work.data, s.rows - 1));
    }
    return LAPACK_REAL(s.dtype, bdsqr, 'U', ROWS(s), 0, 0, 0, s.data, work.data, NULL, 1, NULL, 1,
                       NULL, 1, kt_columns(work, 1, 4).data) == 0;
}

static bool find_triplets(const svd_job *job, cpu_crew *crew) {
    kt_lane *lane = job->lane;
    ketla_dtype real = job->s.dtype;
    int64_t n = job->s.rows;
    cpu_conquest conquest = {
        real_diagonal(job->form->left),
        real_diagonal(job->form->right),
        ketla_transpose(kt_reversed_columns(ketla_transpose(job->s))),
        .sides = 2,
        .first = n - job->v.cols,
        .wanted = {kt_reversed_columns(job->v), kt_reversed_columns(kt_rows(job->u, 0, n))}};
    conquest.squares[0] = cpu_work_matrix(lane, real, n, n);
    conquest.squares[1] = cpu_work_matrix(lane, real, n, n);
    conquest.work = cpu_workspace(lane, cpu_conquer_elements(n, 2), ketla_dtype_size(real));
    if (job->u.rows > n) {
        cpu_fill(lane, ketla_real(0), kt_rows(job->u, n, job->u.rows - n));
    }
    return cpu_conquer(lane, crew, &conquest);
}

static void factor(cpu_crew *crew, void *argument) {
    svd_job *job = argument;
    cpu_bidiagonalize(job->lane, crew, job->form);
    job->converged = job->v.cols > 0 ? find_triplets(job, crew) : find_values(job);
}

bool cpu_bidiagonal_svd(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                        ketla_matrix s, ketla_matrix v) {
    svd_job job = {lane, form, u, s, v, .converged = false};
    if (cpu_takes(lane, form->left) && cpu_takes(lane, u) && cpu_takes(lane, v)) {
        cpu_lead(lane, cpu_cubic_work(form->left), factor, &job);
    }
    return job.converged;
}

static void transform_back(cpu_crew *crew, void *argument) {
    const svd_job *job = argument;
    const kt_bidiagonal_form *form = job->form;
    cpu_apply_reflectors(job->lane, crew, form->left, form->left_tau, job->u);
    cpu_apply_reflectors(job->lane, crew, form->right, form->right_tau,
                         kt_rows(job->v, 1, job->v.rows - 1));
}

void cpu_apply_bidiagonal(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                          ketla_matrix v) {
    cpu_lead(lane, 2 * (double)u.rows * (double)v.rows * (double)v.cols, transform_back,
             &(svd_job){lane, form, .u = u, .v = v});
}
