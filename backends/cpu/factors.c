/* The direct factorisations, by LAPACK or by blocked.c: Cholesky, LU and Householder QR. */
#include "backends/cpu/blocked.h"
#include "backends/cpu/crew.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/vendor/faults.h"

int64_t cpu_cholesky(kt_lane *lane, ketla_matrix a) {
    if (!cpu_takes(lane, a)) {
        return 0;
    }
    double work = cpu_cubic_work(a) / 6;
    if (cpu_prefers_blocked(lane, work)) {
        return cpu_check_info(lane, "potrf", cpu_blocked_cholesky(lane, work, a));
    }
    cpu_team team = cpu_team_begin(lane, work);
    lapack_int info = LAPACK_ANY(a.dtype, potrf, 'L', ROWS(a), STORAGE(a));
    cpu_team_end(team);
    return cpu_check_info(lane, "potrf", info);
}

int64_t cpu_cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    (void)lane;
    (void)dtype;
    (void)order;
    return 0;
}

static int64_t count_swaps(const lapack_int *pivots, int64_t n) {
    int64_t swaps = 0;
    for (int64_t i = 0; i < n; i++) {
        swaps += pivots[i] != i + 1;
    }
    return swaps;
}

static lapack_int solve_by_lapack(kt_lane *lane, double work, ketla_matrix a, ketla_matrix b,
                                  lapack_int *pivots) {
    cpu_team team = cpu_team_begin(lane, work);
    lapack_int info = LAPACK_ANY(a.dtype, getrf, ROWS(a), ROWS(a), STORAGE(a), pivots);
    if (info == 0 && b.cols > 0) {
        info = LAPACK_ANY(a.dtype, getrs, 'N', ROWS(a), COLS(b), STORAGE(a), pivots, STORAGE(b));
    }
    cpu_team_end(team);
    return info;
}

int64_t cpu_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    lapack_int *pivots = cpu_workspace(lane, a.rows, sizeof *pivots);
    if (!cpu_takes(lane, a) || !cpu_takes(lane, b)) {
        return 0;
    }
    double work = (double)a.rows * (double)a.rows * (double)(a.rows + b.cols) / 3;
    lapack_int info = cpu_prefers_blocked(lane, work) ? cpu_blocked_solve(lane, work, a, b, pivots)
                                                      : solve_by_lapack(lane, work, a, b, pivots);
    if (info == 0 && b.cols == 0) {
        return -count_swaps(pivots, a.rows);
    }
    return cpu_check_info(lane, "getrf", info);
}

static int64_t qr_elements(int64_t rows, int64_t cols) {
    return kt_size_product(cols, kt_min(rows, CPU_GROUP));
}

int64_t cpu_qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    (void)lane;
    int64_t count = kt_max(qr_elements(rows, cols), cpu_blocked_qr_elements(rows, cols));
    return cpu_with_spares(kt_bytes(dtype, count, 1));
}

/* Any OpenBLAS gains less from many threads than a crew does, unless the columns are long. */
static bool takes_blocked_qr(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    enum { MANY_THREADS = 4, MOST_ASPECT = 4 };
    double work = cpu_cubic_work(a);
    bool wins = cpu_vendor() == CPU_OPENBLAS && a.rows / MOST_ASPECT <= a.cols &&
                cpu_crew_threads(lane, work) >= MANY_THREADS;
    return tau.rows > 0 && (wins || cpu_prefers_blocked(lane, work)) && cpu_takes(lane, a);
}

void cpu_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    if (takes_blocked_qr(lane, a, tau)) {
        cpu_blocked_reflect(lane, a, tau);
        return;
    }
    int64_t count = qr_elements(a.rows, a.cols);
    void *work = cpu_workspace(lane, count, ketla_dtype_size(a.dtype));
    if (cpu_takes(lane, a)) {
        cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
        lapack_int info =
            cpu_geqrf_is_faulty(a)
                ? LAPACK_COMPLEX(a.dtype, geqr2, ROWS(a), COLS(a), STORAGE(a), tau.data, work)
                : LAPACK_ANY(a.dtype, geqrf, ROWS(a), COLS(a), STORAGE(a), tau.data, work,
                             (lapack_int)count);
        cpu_team_end(team);
        cpu_check_info(lane, "geqrf", info);
    }
}

bool cpu_expand_reflectors(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    if (takes_blocked_qr(lane, a, tau)) {
        cpu_blocked_expand(lane, a, tau);
        return true;
    }
    int64_t count = qr_elements(a.rows, a.cols);
    void *work = cpu_workspace(lane, count, ketla_dtype_size(a.dtype));
    if (cpu_takes(lane, a)) {
        cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
        lapack_int info = LAPACK_EITHER(a.dtype, orgqr, ungqr, ROWS(a), COLS(a), ROWS(tau),
                                        STORAGE(a), tau.data, work, (lapack_int)count);
        cpu_team_end(team);
        cpu_check_info(lane, "orgqr", info);
    }
    return true;
}
