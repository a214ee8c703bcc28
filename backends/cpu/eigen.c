/* Eigenproblems. The first routine of eigh is our own, and the others are LAPACK's. */
#include "backends/cpu/conquer/conquer.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/panel.h"
#include "backends/cpu/reflectors.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/tridiagonal/reduction.h"
#include "backends/cpu/tridiagonal/slots.h"
#include "backends/cpu/tridiagonal/spectrum.h"

/* Below these orders, LAPACK's reduction and QR iteration are the faster. */
enum { LEAST_OWN_REDUCTION = 32, LEAST_CONQUERED = 26 };

typedef struct eigh_job {
    kt_lane *lane;
    ketla_matrix a, tau;
    ketla_matrix t; /* the diagonal, and beside it the off-diagonal */
    int64_t first, count;
    bool converged;
} eigh_job;

static int64_t panel_elements(int64_t order) {
    return kt_size_sum(kt_size_product(order, CPU_GROUP), CPU_GROUP_FACTOR);
}

int64_t cpu_eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    (void)lane;
    int64_t squares = kt_size_sum(kt_bytes(ketla_dtype_real(dtype), order, order),
                                  kt_bytes(dtype, cpu_conquer_elements(order, 1), 1));
    int64_t panels = kt_max(panel_elements(order), cpu_panel_elements(order, order));
    int64_t vectors = kt_bytes(dtype, panels + cpu_reflector_elements(order) + 3 * order, 1) +
                      cpu_conquer_bytes(order);
    return cpu_with_spares(kt_size_sum(squares, vectors));
}

static lapack_int reduce_by_lapack(const eigh_job *job, void *work, int64_t count) {
    return LAPACK_EITHER(job->a.dtype, sytrd, hetrd, 'L', ROWS(job->a), STORAGE(job->a),
                         job->t.data, kt_columns(job->t, 1, 1).data, job->tau.data, work,
                         (lapack_int)count);
}

static void reduce(cpu_crew *crew, void *argument) {
    const eigh_job *job = argument;
    kt_lane *lane = job->lane;
    int64_t n = job->a.rows;
    if (n < LEAST_OWN_REDUCTION) {
        void *work = cpu_workspace(lane, n * n, ketla_dtype_size(job->a.dtype));
        if (work != NULL) {
            cpu_check_info(lane, "sytrd", reduce_by_lapack(job, work, n * n));
        }
        return;
    }
    cpu_reduce_hermitian(lane, crew, job->a, job->tau);
    for (int64_t j = 0; j < 2; j++) {
        cpu_copy(lane, KT_ALL, 1.0, kt_real_parts(ketla_diagonal(kt_rows(job->a, j, n - j))),
                 ketla_block(job->t, 0, j, n - j, 1));
    }
}

/* The steps of syevd, of which the last two form only the wanted vectors. */
static void solve(cpu_crew *crew, void *argument) {
    eigh_job *job = argument;
    kt_lane *lane = job->lane;
    ketla_matrix a = job->a, w = kt_columns(job->t, 0, 1);
    int64_t n = a.rows;
    reduce(crew, job);
    if (job->count == 0) {
        job->converged = cpu_find_values(lane, w, kt_columns(job->t, 1, 1).data) == 0;
        return;
    }
    cpu_conquest conquest = {w, ketla_block(job->t, 0, 1, n - 1, 1), w, .sides = 1,
                             .first = job->first};
    conquest.squares[0] = cpu_work_matrix(lane, w.dtype, n, n);
    conquest.work = cpu_workspace(lane, cpu_conquer_elements(n, 1), ketla_dtype_size(a.dtype));
    ketla_matrix z = conquest.wanted[0] = ketla_col_major(a.dtype, conquest.work, n, job->count);
    job->converged = cpu_conquer(lane, crew, &conquest);
    if (job->converged) {
        cpu_apply_reflectors(lane, crew, kt_rows(a, 1, n - 1), job->tau, kt_rows(z, 1, n - 1));
        job->a = z;
    }
}

/* The steps of syev: QR iteration. */
static bool iterate(const eigh_job *job) {
    ketla_matrix a = job->a;
    int64_t count = panel_elements(a.rows);
    void *work = cpu_workspace(job->lane, count, ketla_dtype_size(a.dtype));
    if (work == NULL) {
        return false;
    }
    cpu_team team = cpu_team_begin(job->lane, cpu_cubic_work(a));
    lapack_int info = reduce_by_lapack(job, work, count);
    if (info == 0 && job->count > 0) {
        info = LAPACK_EITHER(a.dtype, orgtr, ungtr, 'L', ROWS(a), STORAGE(a), job->tau.data, work,
                             (lapack_int)count);
    }
    if (info == 0) {
        info = LAPACK_ANY(a.dtype, steqr, job->count > 0 ? 'V' : 'N', ROWS(a), job->t.data,
                          kt_columns(job->t, 1, 1).data, STORAGE(a), work);
    }
    cpu_team_end(team);
    return cpu_check_info(job->lane, "the Hermitian eigensolver", info) == 0;
}

bool cpu_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
              int64_t count) {
    eigh_job job = {lane, a, .first = first, .count = count};
    job.tau = cpu_work_matrix(lane, a.dtype, a.rows - 1, 1);
    job.t = cpu_work_matrix(lane, w.dtype, a.rows, 2);
    if (!cpu_takes(lane, a)) {
        return false;
    }
    if (routine == KT_SECOND_ROUTINE || (a.rows < LEAST_CONQUERED && count > 0)) {
        job.converged = iterate(&job);
    } else {
        cpu_lead(lane, cpu_cubic_work(a), solve, &job);
    }
    if (!job.converged || lane->status != KETLA_OK) {
        return false;
    }
    if (job.a.data != a.data) {
        cpu_copy(lane, KT_ALL, 1.0, job.a, kt_columns(a, first, count));
    }
    cpu_copy(lane, KT_ALL, 1.0, kt_columns(job.t, 0, 1), w);
    return true;
}

bool cpu_reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t) {
    eigh_job job = {lane, a, tau, .t = cpu_work_matrix(lane, ketla_dtype_real(a.dtype), a.rows, 2)};
    if (!cpu_takes(lane, a)) {
        return false;
    }
    cpu_fill(lane, ketla_real(0), job.t);
    cpu_lead(lane, cpu_cubic_work(a), reduce, &job);
    cpu_copy(lane, KT_ALL, 1.0, job.t, t);
    return lane->status == KETLA_OK;
}

bool cpu_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
    int64_t n = a.rows;
    ketla_dtype real = ketla_dtype_real(a.dtype);
    /* trevc3 transforms back in groups of two times 64 columns; hseqr has a window of its own. */
    int64_t count = kt_size_sum(panel_elements(3 * n), 4 * (int64_t)CPU_GROUP_FACTOR);
    void *work = cpu_workspace(lane, count, ketla_dtype_size(a.dtype));
    ketla_matrix parts = cpu_work_matrix(lane, real, n, 2);
    if (!cpu_takes(lane, a) || !cpu_takes(lane, v)) {
        return false;
    }
    char job = v.cols > 0 ? 'V' : 'N';
    lapack_int info = 0;
    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
    if (real != a.dtype) {
        info = LAPACK_COMPLEX(a.dtype, geev, 'N', job, ROWS(a), STORAGE(a), w.data, NULL, 1,
                              STORAGE(v), work, (lapack_int)count, parts.data);
    } else {
        info =
            LAPACK_REAL(a.dtype, geev, 'N', job, ROWS(a), STORAGE(a), parts.data,
                        kt_columns(parts, 1, 1).data, NULL, 1, STORAGE(v), work, (lapack_int)count);
        cpu_copy(lane, KT_ALL, 1.0, parts, ketla_row_major(real, w.data, n, 2));
    }
    cpu_team_end(team);
    return cpu_check_info(lane, "geev", info) == 0;
}
