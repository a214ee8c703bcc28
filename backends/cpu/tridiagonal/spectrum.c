/* All eigenvalues and vectors of a tridiagonal matrix. */
#include "backends/cpu/tridiagonal/spectrum.h"

#include <math.h>

#include "backends/cpu/conquer/conquer.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/tridiagonal/slots.h"
#include "core/bounds.h"

int64_t cpu_divide_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors) {
    (void)lane;
    (void)dtype;
    int64_t bytes = kt_bytes(KETLA_F64, order, 5);
    if (vectors > 0) {
        bytes = kt_size_sum(bytes, kt_bytes(KETLA_F64, order, 2 * KT_PROBES));
        bytes = kt_size_sum(bytes, kt_bytes(KETLA_F64, order, order));
        bytes = kt_size_sum(bytes, kt_bytes(KETLA_F64, cpu_conquer_elements(order, 1), 1));
        bytes = kt_size_sum(bytes, cpu_conquer_bytes(order));
    }
    return cpu_with_spares(bytes);
}

/* Makes a copy without the entries that are far below rounding, and returns whether it had any. */
static bool drop_negligible(int64_t order, const double *entries, double *copy) {
    bool dropped = false;
    for (int64_t i = 0; i < 2 * order - 1; i++) {
        bool negligible = i >= order && fabs(entries[i]) < DBL_EPSILON * DBL_EPSILON;
        copy[i] = negligible ? 0 : entries[i];
        dropped = dropped || copy[i] != entries[i];
    }
    return dropped;
}

static bool agree(int64_t order, const double *x, const double *y) {
    double rounding = 8 * sqrt((double)order) * DBL_EPSILON * fmax(-y[0], y[order - 1]);
    int64_t i = 0;
    while (i < order && fabs(x[i] - y[i]) <= rounding) {
        i++;
    }
    return i == order;
}

/* sterf works on squares, and splits the matrix only where an entry is small beside its neighbours.
 * That keeps the small values of a graded matrix. But entries far below the norm can underflow on
 * the way, and the large values then come out wrong, by as much as a tenth of the norm. So it gets
 * a scaled matrix in double precision, and a second run without such entries checks the first. */
lapack_int cpu_find_values(kt_lane *lane, ketla_matrix w, void *offdiagonal) {
    int64_t n = w.rows;
    ketla_matrix t = cpu_work_matrix(lane, KETLA_F64, 2 * n - 1, 2);
    if (lane->status != KETLA_OK) {
        return 0;
    }
    cpu_copy(lane, KT_ALL, 1.0, w, ketla_block(t, 0, 0, n, 1));
    if (n > 1) {
        cpu_copy(lane, KT_ALL, 1.0, ketla_vector(w.dtype, offdiagonal, n - 1),
                 ketla_block(t, n, 0, n - 1, 1));
    }
    double *entries = t.data, *safe = entries + t.rows;
    double largest = DBL_MIN;
    for (int64_t i = 0; i < t.rows; i++) {
        largest = fmax(largest, fabs(entries[i]));
    }
    double scale = ldexp(1, -ilogb(largest));
    for (int64_t i = 0; i < t.rows; i++) {
        entries[i] *= scale;
    }
    bool dropped = drop_negligible(n, entries, safe);
    lapack_int info = LAPACKE_dsterf_work(ROWS(w), safe, safe + n);
    bool whole = dropped && info == 0 && LAPACKE_dsterf_work(ROWS(w), entries, entries + n) == 0 &&
                 agree(n, entries, safe);
    cpu_copy(lane, KT_ALL, 1 / scale, ketla_vector(KETLA_F64, whole ? entries : safe, n), w);
    return info;
}

/* QR iteration, for the vectors from number `first` that z has room for. */
static lapack_int iterate(kt_lane *lane, ketla_matrix w, double *offdiagonal, int64_t first,
                          ketla_matrix z) {
    int64_t n = w.rows;
    ketla_matrix all = cpu_work_matrix(lane, KETLA_F64, n, z.cols > 0 ? n : 0);
    double *work = cpu_workspace(lane, 2 * n, sizeof *work);
    if (!cpu_takes(lane, all)) {
        return 0;
    }
    cpu_team team = cpu_team_begin(lane, 0);
    lapack_int info = LAPACKE_dsteqr_work(LAPACK_COL_MAJOR, z.cols > 0 ? 'I' : 'N', ROWS(w), w.data,
                                          offdiagonal, STORAGE(all), work);
    cpu_team_end(team);
    if (z.cols > 0) {
        cpu_copy(lane, KT_ALL, 1.0, kt_columns(all, first, z.cols), z);
    }
    return info;
}

/* The bound is that of the type that the vectors are wanted in. */
static bool seems_orthonormal(kt_lane *lane, ketla_dtype dtype, ketla_matrix z) {
    ketla_matrix both = cpu_work_matrix(lane, KETLA_F64, z.cols + z.rows, KT_PROBES);
    if (lane->status != KETLA_OK) {
        return false;
    }
    ketla_matrix x = kt_rows(both, 0, z.cols), y = kt_rows(both, z.cols, z.rows);
    cpu_random(lane, KETLA_RANDOM_UNIFORM, 0, x);
    cpu_gemm(lane, ketla_real(1), z, x, ketla_real(0), y);
    cpu_gemm(lane, ketla_real(-1), ketla_transpose(z), y, ketla_real(1), x);
    double sums[KT_PROBES], squares = 0;
    cpu_reduce_columns(lane, KT_SUM_SQUARES, 1, x, ketla_vector(KETLA_F64, sums, KT_PROBES));
    for (int i = 0; i < KT_PROBES; i++) {
        squares += sums[i];
    }
    return kt_probes_pass(ketla_dtype_real(dtype), z.rows, KT_PROBES, squares);
}

typedef struct division {
    kt_lane *lane;
    cpu_conquest conquest;
    bool converged;
} division;

static void lead_division(cpu_crew *crew, void *argument) {
    division *job = argument;
    job->converged = cpu_conquer(job->lane, crew, &job->conquest);
}

static bool conquer(kt_lane *lane, ketla_matrix t, ketla_matrix w, int64_t first, ketla_matrix z) {
    int64_t n = t.rows;
    bool in_place = z.cols == n && z.dtype == KETLA_F64 && kt_is_plain(z);
    ketla_matrix all = in_place ? z : cpu_work_matrix(lane, KETLA_F64, n, n);
    void *work = cpu_workspace(lane, cpu_conquer_elements(n, 1), sizeof(double));
    ketla_matrix wanted = ketla_col_major(KETLA_F64, work, n, z.cols);
    division job = {lane, .conquest = {kt_columns(t, 0, 1),
                                       ketla_block(t, 0, 1, n - 1, 1),
                                       w,
                                       1,
                                       {all},
                                       first,
                                       {wanted},
                                       work}};
    if (cpu_takes(lane, all)) {
        cpu_lead(lane, cpu_cubic_work(all), lead_division, &job);
    }
    if (!job.converged || !seems_orthonormal(lane, z.dtype, wanted)) {
        return false;
    }
    cpu_copy(lane, KT_ALL, 1.0, wanted, z);
    return true;
}

bool cpu_divide(kt_lane *lane, kt_routine routine, ketla_matrix t, ketla_matrix w, int64_t first,
                ketla_matrix z) {
    if (routine == KT_FIRST_ROUTINE && z.cols > 0) {
        return conquer(lane, t, w, first, z);
    }
    ketla_matrix offdiagonal = cpu_work_matrix(lane, KETLA_F64, t.rows, 1);
    if (lane->status != KETLA_OK) {
        return false;
    }
    cpu_copy(lane, KT_ALL, 1.0, kt_columns(t, 0, 1), w);
    cpu_copy(lane, KT_ALL, 1.0, kt_columns(t, 1, 1), offdiagonal);
    lapack_int info = routine == KT_FIRST_ROUTINE ? cpu_find_values(lane, w, offdiagonal.data)
                                                  : iterate(lane, w, offdiagonal.data, first, z);
    return cpu_check_info(lane, "the tridiagonal eigensolver", info) == 0 &&
           lane->status == KETLA_OK;
}
