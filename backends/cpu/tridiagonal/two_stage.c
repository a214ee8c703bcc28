/* LAPACK's reduction to a band and then to tridiagonal form, which keeps no vectors. These are the
 * steps of sytrd_2stage, taken one by one so that the second runs on one thread: on more it makes
 * an OpenMP task of every reflector, which can cost many times the arithmetic. */
#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/tridiagonal/slots.h"

/* Wider bands speed up the first stage and slow down the second. */
enum { BAND_WIDTH = 32 };

/* No header declares these. The lengths of their strings come last. */
typedef void to_band(const char *triangle, const lapack_int *order, const lapack_int *width,
                     void *a, const lapack_int *a_leading, void *band,
                     const lapack_int *band_leading, void *tau, void *work,
                     const lapack_int *work_count, lapack_int *info, size_t);
typedef void from_band(const char *after_first_stage, const char *vectors, const char *triangle,
                       const lapack_int *order, const lapack_int *width, void *band,
                       const lapack_int *band_leading, void *diagonal, void *offdiagonal,
                       void *reflectors, const lapack_int *reflector_count, void *work,
                       const lapack_int *work_count, lapack_int *info, size_t, size_t, size_t);
to_band CPU_FORTRAN(ssytrd_sy2sb), CPU_FORTRAN(dsytrd_sy2sb), CPU_FORTRAN(chetrd_he2hb),
    CPU_FORTRAN(zhetrd_he2hb);
from_band CPU_FORTRAN(ssytrd_sb2st), CPU_FORTRAN(dsytrd_sb2st), CPU_FORTRAN(chetrd_hb2st),
    CPU_FORTRAN(zhetrd_hb2st);

static const struct {
    to_band *first;
    from_band *second;
} stages[] = {[KETLA_F32] = {CPU_FORTRAN(ssytrd_sy2sb), CPU_FORTRAN(ssytrd_sb2st)},
              [KETLA_F64] = {CPU_FORTRAN(dsytrd_sy2sb), CPU_FORTRAN(dsytrd_sb2st)},
              [KETLA_C64] = {CPU_FORTRAN(chetrd_he2hb), CPU_FORTRAN(chetrd_hb2st)},
              [KETLA_C128] = {CPU_FORTRAN(zhetrd_he2hb), CPU_FORTRAN(zhetrd_hb2st)}};

/* Two panels and two triangular factors in the first stage; a band with its bulges in the second.
 */
static int64_t work_elements(int64_t order) {
    return kt_size_product(order + BAND_WIDTH, 2 * BAND_WIDTH + CPU_GROUP);
}

void cpu_tridiagonalize(kt_lane *lane, ketla_matrix a, ketla_matrix t) {
    int64_t n = a.rows;
    int64_t size = ketla_dtype_size(a.dtype);
    ketla_matrix band = cpu_work_matrix(lane, a.dtype, kt_min(BAND_WIDTH + 1, n), n);
    ketla_matrix result = cpu_work_matrix(lane, ketla_dtype_real(a.dtype), n, 2);
    void *reflectors = cpu_workspace(lane, 4 * n, size);
    void *work = cpu_workspace(lane, work_elements(n), size);
    if (!cpu_takes(lane, a)) {
        return;
    }
    lapack_int order = ROWS(a);
    lapack_int leading = (lapack_int)kt_leading(a);
    lapack_int band_leading = ROWS(band);
    lapack_int width = band_leading - 1;
    lapack_int reflector_count = 4 * order;
    lapack_int work_count = (lapack_int)work_elements(n);
    lapack_int info = 0;
    cpu_fill(lane, (ketla_scalar){0}, result);

    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
    stages[a.dtype].first("L", &order, &width, a.data, &leading, band.data, &band_leading,
                          reflectors, work, &work_count, &info, 1);
    cpu_team_end(team);
    if (info == 0) {
        team = cpu_team_begin(lane, 0);
        stages[a.dtype].second("Y", "N", "L", &order, &width, band.data, &band_leading, result.data,
                               kt_columns(result, 1, 1).data, reflectors, &reflector_count, work,
                               &work_count, &info, 1, 1, 1);
        cpu_team_end(team);
    }
    cpu_check_info(lane, "the two-stage reduction", info);
    cpu_copy(lane, KT_ALL, 1.0, result, t);
}
