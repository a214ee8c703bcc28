/* The SVD by LAPACK: gesdd, and gesvd where that does not converge. */
#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/vendor/faults.h"

typedef struct svd_sizes {
    int64_t work, reals, indices;
} svd_sizes;

/* Enough for either routine, for rows >= cols; u_cols is 0 for values alone. */
static svd_sizes sizes_for(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t u_cols) {
    int64_t square = u_cols > 0 ? kt_size_product(cols, cols) : 0;
    /* A matrix of twice as many rows as columns is reduced by QR first. */
    bool reduced = rows >= 2 * cols;
    int64_t longest = kt_max(u_cols, reduced ? cols : rows);
    int64_t panels = kt_size_sum(kt_size_product(longest + cols, CPU_GROUP), CPU_GROUP_FACTOR);
    /* gesvd asks for a column of a, even where it has no use for one. */
    panels = kt_size_sum(panels, u_cols > 0 ? rows : 0);
    svd_sizes sizes = {.indices = 8 * cols};
    if (ketla_dtype_is_complex(dtype)) {
        sizes.work = kt_size_sum(square, panels);
        sizes.reals = kt_size_sum(kt_size_product(square, reduced ? 5 : 6), 7 * cols);
    } else {
        sizes.work = kt_size_sum(kt_size_product(square, 4), panels);
    }
    return sizes;
}

int64_t cpu_svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols, bool full) {
    (void)lane;
    svd_sizes sizes = sizes_for(dtype, rows, cols, full ? rows : cols);
    int64_t bytes = kt_size_sum(kt_bytes(dtype, sizes.work, 1),
                                kt_bytes(ketla_dtype_real(dtype), sizes.reals, 1));
    return cpu_with_spares(kt_size_sum(bytes, sizes.indices * (int64_t)sizeof(lapack_int)));
}

/* The steps of a complex gesvd, without the QR that it starts with for a tall matrix. */
static lapack_int svd_without_qr(kt_lane *lane, ketla_matrix a, ketla_matrix u, ketla_matrix s,
                                 ketla_matrix vh, ketla_matrix work, char *reals) {
    int64_t n = a.cols;
    void *left_tau = work.data, *right_tau = kt_rows(work, n, n).data;
    ketla_matrix rest = kt_rows(work, 2 * n, work.rows - 2 * n);
    lapack_int info = LAPACK_COMPLEX(a.dtype, gebrd, ROWS(a), COLS(a), STORAGE(a), s.data,
                                     (void *)reals, left_tau, right_tau, rest.data, ROWS(rest));
    bool vectors = u.cols > 0;
    if (info == 0 && vectors) {
        cpu_copy(lane, KT_ALL, 1.0, a, kt_columns(u, 0, n));
        cpu_copy(lane, KT_ALL, 1.0, kt_rows(a, 0, n), vh);
        info = LAPACK_COMPLEX(a.dtype, ungbr, 'Q', ROWS(u), COLS(u), COLS(a), STORAGE(u), left_tau,
                              rest.data, ROWS(rest));
    }
    if (info == 0 && vectors) {
        info = LAPACK_COMPLEX(a.dtype, ungbr, 'P', COLS(a), COLS(a), ROWS(a), STORAGE(vh),
                              right_tau, rest.data, ROWS(rest));
    }
    if (info == 0) {
        info = LAPACK_COMPLEX(a.dtype, bdsqr, 'U', COLS(a), vectors ? COLS(a) : 0,
                              vectors ? ROWS(a) : 0, 0, s.data, (void *)reals, STORAGE(vh),
                              STORAGE(u), NULL, 1, (void *)(reals + kt_bytes(s.dtype, n, 1)));
    }
    return info;
}

bool cpu_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
             ketla_matrix vh) {
    svd_sizes sizes = sizes_for(a.dtype, a.rows, a.cols, u.cols);
    void *work = cpu_workspace(lane, sizes.work, ketla_dtype_size(a.dtype));
    void *reals = cpu_workspace(lane, sizes.reals, ketla_dtype_size(s.dtype));
    lapack_int *indices = cpu_workspace(lane, sizes.indices, sizeof *indices);
    if (!cpu_takes(lane, a) || !cpu_takes(lane, u) || !cpu_takes(lane, vh)) {
        return false;
    }
    char job = u.cols == 0 ? 'N' : u.cols > a.cols ? 'A' : 'S';
    bool is_complex = ketla_dtype_is_complex(a.dtype);
    lapack_int info = 0;
#define ARGUMENTS                                                                                  \
    ROWS(a), COLS(a), STORAGE(a), s.data, STORAGE(u), STORAGE(vh), work, (lapack_int)sizes.work
    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(a));
    if (routine == KT_FIRST_ROUTINE) {
        info = is_complex ? LAPACK_COMPLEX(a.dtype, gesdd, job, ARGUMENTS, reals, indices)
                          : LAPACK_REAL(a.dtype, gesdd, job, ARGUMENTS, indices);
    } else if (cpu_geqrf_is_faulty(a)) {
        info = svd_without_qr(lane, a, u, s, vh, ketla_vector(a.dtype, work, sizes.work), reals);
    } else {
        info = is_complex ? LAPACK_COMPLEX(a.dtype, gesvd, job, job, ARGUMENTS, reals)
                          : LAPACK_REAL(a.dtype, gesvd, job, job, ARGUMENTS);
    }
    cpu_team_end(team);
#undef ARGUMENTS
    /* gesdd passes on the negative info of an inner routine that met its own NaN. */
    return routine == KT_FIRST_ROUTINE ? info == 0 : cpu_check_info(lane, "gesvd", info) == 0;
}
