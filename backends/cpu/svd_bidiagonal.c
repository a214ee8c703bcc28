/* The SVD by our own bidiagonalisation and LAPACK's divide and conquer, transforming back only the
 * vectors that are wanted. */
#include "backends/cpu/bidiagonal.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/reflectors.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"

enum { CACHE_LINE = 64 };

/* bdsdc copies and swaps rows of its right vectors. With columns an odd number of cache lines
 * apart, a row spreads over all sets of the cache. */
static int64_t spread_rows(ketla_dtype dtype, int64_t order) {
    int64_t line = CACHE_LINE / (int64_t)(kt_is_single(dtype) ? sizeof(float) : sizeof(double));
    return kt_size_product((order / line + 1) | 1, line);
}

static int64_t conquer_elements(int64_t order, bool vectors) {
    return kt_size_sum(vectors ? kt_size_product(3 * order, order) : 0, 4 * order);
}

int64_t cpu_bidiagonal_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    (void)lane;
    int64_t square = kt_size_product(cols, cols);
    int64_t own = kt_size_sum(kt_size_sum(square, cpu_bidiagonal_elements(rows, cols)),
                              2 * (cols + cpu_reflector_elements(cols)));
    int64_t right = kt_size_product(spread_rows(dtype, cols), cols);
    int64_t real = kt_size_sum(kt_size_sum(square, right), conquer_elements(cols, true));
    int64_t bytes =
        kt_size_sum(kt_bytes(dtype, own, 1), kt_bytes(ketla_dtype_real(dtype), real, 1));
    return cpu_with_spares(kt_size_sum(bytes, 9 * cols * (int64_t)sizeof(int64_t)));
}

static void copy_real_diagonal(kt_lane *lane, ketla_matrix a, ketla_matrix target) {
    if (!kt_is_empty(target)) {
        cpu_copy(lane, KT_ALL, 1.0, kt_real_parts(ketla_diagonal(a)), target);
    }
}

static bool conquer(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u, ketla_matrix s,
                    ketla_matrix v) {
    int64_t n = s.rows;
    int64_t k = v.cols;
    ketla_matrix above = cpu_work_matrix(lane, s.dtype, n, 1);
    ketla_matrix left = cpu_work_matrix(lane, s.dtype, n, k > 0 ? n : 0);
    ketla_matrix right = cpu_work_matrix(lane, s.dtype, spread_rows(s.dtype, n), k > 0 ? n : 0);
    void *work = cpu_workspace(lane, conquer_elements(n, k > 0), ketla_dtype_size(s.dtype));
    lapack_int *indices = cpu_workspace(lane, 8 * n, sizeof *indices);
    if (lane->status != KETLA_OK) {
        return false;
    }
    copy_real_diagonal(lane, form->left, s);
    copy_real_diagonal(lane, form->right, kt_rows(above, 0, n - 1));
    if (LAPACK_REAL(s.dtype, bdsdc, 'U', k > 0 ? 'I' : 'N', ROWS(s), s.data, above.data,
                    STORAGE(left), STORAGE(right), NULL, NULL, work, indices) != 0) {
        return false;
    }
    if (k > 0) {
        cpu_fill(lane, ketla_real(0), u);
        cpu_copy(lane, KT_ALL, 1.0, kt_columns(left, 0, k), kt_rows(u, 0, n));
        cpu_copy(lane, KT_ALL, 1.0, ketla_transpose(kt_rows(right, 0, k)), v);
    }
    return true;
}

bool cpu_bidiagonal_svd(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                        ketla_matrix s, ketla_matrix v) {
    if (!cpu_takes(lane, form->left) || !cpu_takes(lane, u) || !cpu_takes(lane, v)) {
        return false;
    }
    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(form->left));
    cpu_bidiagonalize(lane, team.threads, form);
    bool converged = conquer(lane, form, u, s, v);
    cpu_team_end(team);
    return converged;
}

void cpu_apply_bidiagonal(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                          ketla_matrix v) {
    cpu_team team = cpu_team_begin(lane, cpu_cubic_work(form->left));
    cpu_apply_reflectors(lane, form->left, form->left_tau, u);
    cpu_apply_reflectors(lane, form->right, form->right_tau, kt_rows(v, 1, v.rows - 1));
    cpu_team_end(team);
}
