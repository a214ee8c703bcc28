/* LAPACK's reduction to a band and then to tridiagonal form, which keeps no vectors. */
#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/tridiagonal/slots.h"

/* LAPACKE has no wrappers for these routines. */
#define REDUCE(dtype, ...)                                                                         \
    (ketla_dtype_is_complex(dtype)                                                                 \
         ? BY_PRECISION(dtype, LAPACK_chetrd_2stage, LAPACK_zhetrd_2stage, __VA_ARGS__)            \
         : BY_PRECISION(dtype, LAPACK_ssytrd_2stage, LAPACK_dsytrd_2stage, __VA_ARGS__))

/* LAPACK's iparam2stage chooses the band by type and thread count; this is its widest. */
enum { WIDEST_BAND = 160 };

/* The band, two panels, and the larger of two triangular factors and a vector for each thread. */
static int64_t work_elements(const kt_lane *lane, int64_t order) {
    const cpu_lane *state = lane->state;
    return kt_size_sum(kt_size_product(order, 3 * WIDEST_BAND + 2),
                       WIDEST_BAND * kt_max(2 * WIDEST_BAND, state->threads));
}

void cpu_tridiagonalize(kt_lane *lane, ketla_matrix a, ketla_matrix t) {
    int64_t n = a.rows;
    int64_t size = ketla_dtype_size(a.dtype);
    ketla_matrix result = cpu_work_matrix(lane, ketla_dtype_real(a.dtype), n, 2);
    void *tau = cpu_workspace(lane, n, size);
    void *reflectors = cpu_workspace(lane, 4 * n, size);
    void *work = cpu_workspace(lane, work_elements(lane, n), size);
    if (!cpu_takes(lane, a)) {
        return;
    }
    lapack_int order = ROWS(a);
    lapack_int leading = (lapack_int)kt_leading(a);
    lapack_int reflector_count = 4 * order;
    lapack_int work_count = (lapack_int)work_elements(lane, n);
    lapack_int info = 0;
    cpu_fill(lane, (ketla_scalar){0}, result);
    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
    REDUCE(a.dtype, "N", "L", &order, a.data, &leading, result.data, kt_columns(result, 1, 1).data,
           tau, reflectors, &reflector_count, work, &work_count, &info);
    cpu_team_end(team);
    cpu_check_info(lane, "the two-stage reduction", info);
    cpu_copy(lane, KT_ALL, 1.0, result, t);
}
