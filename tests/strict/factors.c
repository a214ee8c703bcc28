/* The factorisation slots, with the faults that a test can ask for. Each also checks that the
 * matching workspace query was enough. */
#include "tests/strict/strict.h"

static int64_t qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return kt_cpu_backend.factors->qr_workspace(strict_begin_query(lane), dtype, rows, cols);
}

static int64_t cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    return kt_cpu_backend.factors->cholesky_workspace(strict_begin_query(lane), dtype, order);
}

static int64_t eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    return kt_cpu_backend.factors->eigh_workspace(strict_begin_query(lane), dtype, order);
}

static int64_t svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                             bool full) {
    return kt_cpu_backend.factors->svd_workspace(strict_begin_query(lane), dtype, rows, cols, full);
}

static int64_t cholesky(kt_lane *lane, ketla_matrix a) {
    EXPECT(a.rows == a.cols);
    a = USABLE(STRICT_PLAIN, a);
    int64_t promised = cholesky_workspace(lane, a.dtype, a.rows);
    int64_t minor = kt_cpu_backend.factors->cholesky(strict_begin_waiting(lane), a);
    EXPECT(strict_state(lane)->workspace_taken <= promised);
    strict_spoil_above_diagonal(a);
    return minor;
}

static int64_t solve(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    EXPECT(strict_has_shape(a, b.dtype, b.rows, b.rows));
    int64_t zero_pivot =
        kt_cpu_backend.factors->solve(strict_begin_waiting(lane), USABLE(STRICT_PLAIN, a),
                                      b.cols > 0 ? USABLE(STRICT_PLAIN, b) : b);
    /* The substitution is a second call of cuSOLVER's, with a status of its own to wait for.
     * Without one, the wait is for the pivots. */
    if (zero_pivot <= 0) {
        strict_count_launches(b.cols > 0 ? 1 : 0);
        strict_wait(lane);
    }
    return zero_pivot;
}

static void reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    EXPECT(strict_has_shape(tau, a.dtype, kt_min(a.rows, a.cols), 1));
    int64_t promised = qr_workspace(lane, a.dtype, a.rows, a.cols);
    kt_cpu_backend.factors->reflect(strict_begin(lane), USABLE(STRICT_PLAIN, a),
                                    USABLE(STRICT_PLAIN, tau));
    EXPECT(strict_state(lane)->workspace_taken <= promised);
}

static bool expand_reflectors(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    EXPECT(tau.dtype == a.dtype && tau.cols == 1 && tau.rows <= a.cols && a.cols <= a.rows);
    a = USABLE(STRICT_PLAIN, a);
    tau = USABLE(STRICT_PLAIN, tau);
    int64_t promised = qr_workspace(lane, a.dtype, a.rows, a.cols);
    kt_lane *inner = strict_begin(lane);
    bool expanded = !strict_inject(STRICT_EXPANSION_DECLINES) &&
                    kt_cpu_backend.factors->expand_reflectors(inner, a, tau);
    EXPECT(strict_state(lane)->workspace_taken <= promised);
    return expanded;
}

static bool eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
                 int64_t count) {
    int64_t n = a.rows;
    EXPECT(a.cols == n && strict_has_shape(w, ketla_dtype_real(a.dtype), n, 1));
    EXPECT(first >= 0 && count >= 0 && first + count <= n);
    a = USABLE(STRICT_PLAIN, a);
    w = USABLE(STRICT_PLAIN, w);
    int64_t promised = eigh_workspace(lane, a.dtype, n);
    bool converged =
        kt_cpu_backend.factors->eigh(strict_begin_waiting(lane), routine, a, w, first, count);
    EXPECT(strict_state(lane)->workspace_taken <= promised);
    strict_spoil(kt_columns(a, 0, first));
    strict_spoil(kt_columns(a, first + count, n - first - count));

    bool is_first = routine == KT_FIRST_ROUTINE;
    if (strict_inject(is_first ? STRICT_FIRST_EIGH_DIVERGES : STRICT_SECOND_EIGH_DIVERGES)) {
        strict_spoil(a);
        strict_spoil(w);
        return false;
    }
    if (strict_inject(STRICT_EIGH_MISORDERS)) {
        kt_cpu_backend.elements->copy(strict_begin_query(lane), KT_ALL, 1 + 4 * kt_epsilon(w.dtype),
                                      kt_rows(w, 0, 1), kt_rows(w, 0, 1));
    }
    if (is_first && count > 0 && strict_inject(STRICT_FIRST_EIGH_GIVES_NAN)) {
        strict_spoil(ketla_block(a, n - 1, first + count - 1, 1, 1));
    }
    return converged;
}

static bool svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
                ketla_matrix vh) {
    int64_t m = a.rows;
    int64_t n = a.cols;
    bool vectors = u.cols > 0;
    EXPECT(m >= n && strict_has_shape(s, ketla_dtype_real(a.dtype), n, 1));
    EXPECT(!vectors || strict_has_shape(u, a.dtype, m, n) || strict_has_shape(u, a.dtype, m, m));
    EXPECT(vectors ? strict_has_shape(vh, a.dtype, n, n) : vh.cols == 0);
    a = USABLE(STRICT_PLAIN, a);
    u = USABLE(STRICT_PLAIN_OR_UNWANTED, u);
    s = USABLE(STRICT_PLAIN, s);
    vh = USABLE(STRICT_PLAIN_OR_UNWANTED, vh);
    int64_t promised = svd_workspace(lane, a.dtype, m, n, u.cols > n);
    bool converged = kt_cpu_backend.factors->svd(strict_begin_waiting(lane), routine, a, u, s, vh);
    EXPECT(strict_state(lane)->workspace_taken <= promised);
    strict_spoil(a);

    bool is_first = routine == KT_FIRST_ROUTINE;
    if (strict_inject(is_first ? STRICT_FIRST_SVD_DIVERGES : STRICT_SECOND_SVD_DIVERGES)) {
        strict_spoil(u);
        strict_spoil(s);
        strict_spoil(vh);
        return false;
    }
    if (is_first && vectors && strict_inject(STRICT_FIRST_SVD_GIVES_NAN)) {
        strict_spoil(ketla_block(m > n ? u : vh, n - 1, n - 1, 1, 1));
    }
    return converged;
}

static bool eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
    EXPECT(a.rows == a.cols && strict_has_shape(w, ketla_dtype_complex(a.dtype), a.rows, 1));
    EXPECT(v.cols == 0 || strict_has_shape(v, a.dtype, a.rows, a.rows));
    a = USABLE(STRICT_PLAIN, a);
    w = USABLE(STRICT_PLAIN, w);
    v = USABLE(STRICT_PLAIN_OR_UNWANTED, v);
    bool converged = kt_cpu_backend.factors->eig(strict_begin_waiting(lane), a, w, v);
    strict_spoil(a);
    if (strict_inject(STRICT_EIG_DIVERGES)) {
        strict_spoil(w);
        strict_spoil(v);
        return false;
    }
    return converged;
}

const kt_factor_table strict_factors = {
    .cholesky = cholesky,
    .solve = solve,
    .reflect = reflect,
    .expand_reflectors = expand_reflectors,
    .eigh = eigh,
    .svd = svd,
    .eig = eig,
    .qr_workspace = qr_workspace,
    .cholesky_workspace = cholesky_workspace,
    .eigh_workspace = eigh_workspace,
    .svd_workspace = svd_workspace,
};
