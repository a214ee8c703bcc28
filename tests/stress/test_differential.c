/* Seeded cases of the factorisations, solves and products, in any type, shape, strides, scale,
 * spectrum and algorithm. Each is held to the bounds by independent arithmetic, and factorisations
 * also to the CPU's vendor routine. */
#include "tests/eigen/checked.h"
#include "tests/ragged/approximate.h"
#include "tests/ragged/checked.h"
#include "tests/sparse/checked.h"
#include "tests/stress/draws.h"
#include "tests/subspace/checked.h"
#include "tests/tensor/operands.h"

static const ketla_algorithm svd_algorithms[] = {
    KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,     KETLA_ALGORITHM_GRAM,
    KETLA_ALGORITHM_GRAM, KETLA_ALGORITHM_GRAM, KETLA_ALGORITHM_BIDIAGONAL, KETLA_ALGORITHM_RAGGED};

/* The rest of the case runs on the CPU. */
static setting move_to_cpu(setting at) {
    static const ketla_context_options one_thread = {sizeof one_thread, .threads = 1};
    use_context("cpu", &one_thread);
    return (setting){.dtype = at.dtype, .space = KETLA_HOST};
}

/* A vector may turn by the residual over its value's gap. Phases are checked on their own. */
static void compare_vectors(ketla_dtype dtype, int64_t order, host_matrix values, host_matrix here,
                            host_matrix there) {
    for (int64_t j = 0; j < here.cols && j < values.rows; j++) {
        double gap = here.rows > values.rows ? cabs(values.data[j]) : INFINITY;
        gap = j > 0 ? fmin(gap, cabs(values.data[j] - values.data[j - 1])) : gap;
        gap = j + 1 < values.rows ? fmin(gap, cabs(values.data[j] - values.data[j + 1])) : gap;
        double bound = 4 * residual_bound(dtype, order) * (1 + host_norm_max(values) / gap);
        if (bound < 0.1) {
            host_matrix x = host_block(here, 0, j, here.rows, 1);
            host_matrix y = host_block(there, 0, j, here.rows, 1);
            double complex overlap = host_product(host_adjoint(y), x).data[0];
            check_close("a vector beside the CPU's", x, host_scaled(overlap, y), bound);
        }
    }
}

static void compare_spectra(ketla_dtype dtype, int64_t order, factors here, factors there) {
    check_close("a value beside the CPU's", here.values,
                host_block(there.values, 0, 0, here.values.rows, 1),
                2 * value_bound(dtype, order) * host_norm_max(there.values));
    compare_vectors(dtype, order, there.values, here.left, there.left);
}

static void try_qr(setting at) {
    static const ketla_algorithm algorithms[] = {
        KETLA_ALGORITHM_AUTO,     KETLA_ALGORITHM_VENDOR,   KETLA_ALGORITHM_HOUSEHOLDER,
        KETLA_ALGORITHM_CHOLESKY, KETLA_ALGORITHM_CHOLESKY, KETLA_ALGORITHM_RAGGED};
    host_matrix a = at_any_scale(at.dtype, draw_general(at.dtype, draw_shape()));
    request how = {.algorithm = DRAW_FROM(algorithms)};
    how.full = a.rows < 100 && one_in(8);
    how.mirrored = one_in(3);
    factors here = checked_qr(at, a, how);
    how.algorithm = KETLA_ALGORITHM_VENDOR;
    factors there = checked_qr(move_to_cpu(at), a, how);
    /* R is determined as well as the leading columns are conditioned. */
    int64_t k = smaller(a.rows, a.cols);
    host_matrix sigma = host_singular_values(host_block(a, 0, 0, a.rows, k));
    double norm = host_norm_frobenius(a);
    double bound =
        4 * residual_bound(at.dtype, larger(a.rows, a.cols)) * (norm / creal(sigma.data[k - 1]));
    if (bound < 0.1) {
        check_close("r beside the CPU's", here.right, there.right, bound * norm);
    }
}

/* Its limits lie at or beside a value. */
static ketla_truncation draw_truncation(host_matrix sigma) {
    ketla_truncation rule = KETLA_TRUNCATION_INIT;
    double value = creal(sigma.data[sample_below(sigma.rows)]) * (one_in(2) ? 1 : 0.99);
    double share = value > 0 ? value / creal(sigma.data[0]) : 0;
    rule.max_rank = one_in(3) ? 0 : 1 + sample_below(sigma.rows);
    rule.atol = one_in(5) ? value : 0;
    rule.rtol = one_in(5) ? share : 0;
    rule.discard = one_in(4) ? share * share : 0;
    rule.degeneracy = one_in(5) ? 1e-3 : 0;
    return rule;
}

static void try_svd(setting at) {
    host_matrix a = at_any_scale(at.dtype, draw_general(at.dtype, draw_shape()));
    request how = {.algorithm = DRAW_FROM(svd_algorithms), .values = host_singular_values(a)};
    factors here;
    if (one_in(2)) {
        if (how.algorithm == KETLA_ALGORITHM_AUTO && a.rows % 2 == 0) {
            prefer_joint_reduction();
        }
        here = checked_truncated_svd(at, a, draw_truncation(how.values), how);
    } else {
        how.values_alone = one_in(4);
        how.full = larger(a.rows, a.cols) < 100 && one_in(8);
        here = checked_svd(at, a, how);
        here.left.cols = how.values_alone ? 0 : here.left.cols;
    }
    request plain = {.algorithm = KETLA_ALGORITHM_VENDOR, .values = how.values};
    compare_spectra(at.dtype, larger(a.rows, a.cols), here, checked_svd(move_to_cpu(at), a, plain));
}

static void try_polar(setting at) {
    host_matrix a = at_any_scale(at.dtype, draw_general(at.dtype, draw_shape()));
    checked_polar(at, a.cols > 2 * a.rows ? host_adjoint(a) : a,
                  (request){.algorithm = DRAW_FROM(svd_algorithms)});
}

static question draw_question(ketla_algorithm algorithm, int64_t order) {
    question asked = {.algorithm = algorithm, .vectors = !one_in(4), .may_fall_back = true};
    int64_t first = sample_below(order);
    return one_in(2) ? asked : by_index(asked, first, first + 1 + sample_below(order - first));
}

static void try_eigh(setting at) {
    static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                                 KETLA_ALGORITHM_RAGGED, KETLA_ALGORITHM_ONE_STAGE,
                                                 KETLA_ALGORITHM_TWO_STAGE};
    host_matrix a = at_any_scale(at.dtype, draw_hermitian(at.dtype, draw_order()));
    request how = {.algorithm = DRAW_FROM(algorithms), .values = host_eigenvalues(a)};
    how.mirrored = one_in(2);
    if (one_in(2)) {
        question asked = draw_question(how.algorithm, a.rows);
        asked.triangle = how.mirrored ? KETLA_UPPER : KETLA_LOWER;
        asked.overwrite = one_in(3);
        checked_hermitian(at, a, how.values, asked);
        return;
    }
    factors here = checked_eigh(at, a, how);
    how.algorithm = KETLA_ALGORITHM_VENDOR;
    compare_spectra(at.dtype, a.rows, here, checked_eigh(move_to_cpu(at), a, how));
}

/* Returns the moduli in the order of the cut. For a cut by value, it first squares a. */
static host_matrix moduli_for_cut(ketla_dtype dtype, few_kind kind, host_matrix *a) {
    if (kind == FEW_BY_VALUE) {
        host_matrix square = host_product(*a, *a);
        *a = host_sum(0.5, square, 0.5, host_adjoint(square));
    }
    *a = host_rounded(at_any_scale(dtype, *a), dtype);
    return host_singular_values(*a);
}

static void try_few(setting at) {
    few_request how = {(few_kind)sample_below(FEW_KIND_COUNT),
                       .algorithm = KETLA_ALGORITHM_SUBSPACE};
    how.route = one_in(2) ? FEW_STORED : (few_route)sample_below(FEW_ROUTE_COUNT);
    int64_t order = how.route == FEW_STORED ? 72 + sample_below(40) : 1 + sample_below(80);
    shape size = {order + (one_in(2) ? sample_below(20) : 0), order + sample_below(9)};
    host_matrix a =
        how.kind == FEW_SVD ? draw_general(at.dtype, size) : draw_hermitian(at.dtype, order);
    host_matrix moduli = moduli_for_cut(at.dtype, how.kind, &a);
    how.rule = draw_truncation(host_block(moduli, 0, 0, smaller(moduli.rows, 12), 1));
    how.triangle = one_in(2) ? KETLA_LOWER : KETLA_UPPER;
    if (one_in(3)) {
        how.start = sample_gaussian(at.dtype, a.rows, 1 + sample_below(12));
        how.start_side = KETLA_START_LEFT;
    }
    checked_few(at, a, moduli, how);
}

static void try_tridiagonal(setting at) {
    static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                                 KETLA_ALGORITHM_BISECTION, KETLA_ALGORITHM_DIVIDE};
    begin_case("tridiagonal");
    at = with_real_type(at);
    tridiagonal t = draw_tridiagonal(at.dtype, draw_order());
    t = scaled_tridiagonal(draw_scale(at.dtype), t);
    checked_tridiagonal(at, t, draw_question(DRAW_FROM(algorithms), t.d.rows));
}

static void try_eig(setting at) {
    int64_t order = 1 + sample_below(40);
    checked_eig(at, "eig", at_any_scale(at.dtype, draw_general(at.dtype, (shape){order, order})));
}

static void try_solve(setting at) {
    static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_HOUSEHOLDER};
    int64_t order = draw_order();
    host_matrix unit = draw_general(at.dtype, (shape){order, order});
    double scale = draw_scale(at.dtype);
    host_matrix a = host_rounded(host_scaled(scale, unit), at.dtype);
    host_matrix b = host_scaled(scale / 8, sample_gaussian(at.dtype, order, 1 + sample_below(5)));
    b = host_rounded(b, at.dtype);
    ketla_solve_options options = {sizeof options, .algorithm = DRAW_FROM(algorithms)};
    const ketla_matrix *left = input(at, a), *right = input(at, b), *x = output(at, order, b.cols);
    ketla_status status = ketla_solve(suite_context(), left, right, x, &options, NULL);
    if (status == KETLA_OK) {
        check_solution(at.dtype, a, b, fetch(x));
        return;
    }
    host_matrix sigma = host_singular_values(a);
    CHECK(status == KETLA_ERROR_SINGULAR || status == KETLA_ERROR_OVERFLOW);
    CHECK_BOUND("the least singular value of a refused matrix", creal(sigma.data[order - 1]),
                residual_bound(at.dtype, order) * creal(sigma.data[0]));
}

static void try_cholesky(setting at) {
    begin_case("definite");
    int64_t order = draw_order();
    double least = pow(residual_bound(at.dtype, order), sample_uniform());
    host_matrix a = sample_with_eigenvalues(at.dtype, graded_values(order, least));
    a = at_any_scale(at.dtype, a);
    checked_cholesky(at, a, one_in(2) ? KETLA_LOWER : KETLA_UPPER);
}

static void try_gemm(setting at) {
    host_matrix a = draw_general(at.dtype, draw_shape());
    double scale = draw_scale(at.dtype);
    a = host_rounded(host_scaled(scale, a), at.dtype);
    host_matrix b = host_scaled(1 / scale, sample_gaussian(at.dtype, a.cols, draw_order()));
    b = host_rounded(b, at.dtype);
    const ketla_matrix *left = input(at, a), *right = input(sample_setting(at.dtype), b);
    const ketla_matrix *c = output(at, a.rows, b.cols);
    REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), left, right, ketla_real(0), c));
    check_close("a b", fetch(c), host_product(a, b),
                residual_bound(at.dtype, a.cols) * host_norm_max(a) * host_norm_max(b));
}

static void try_ragged(setting at) {
    enum { MOST_BLOCKS = 4 };
    batch_kind kind = (batch_kind)sample_below(KIND_COUNT);
    int64_t count = 1 + sample_below(MOST_BLOCKS);
    host_matrix blocks[MOST_BLOCKS];
    if (one_in(2)) {
        prefer_joint_reduction();
    }
    for (int64_t i = 0; i < count; i++) {
        blocks[i] = kind == EIGH ? draw_hermitian(at.dtype, draw_order())
                                 : draw_general(at.dtype, draw_shape());
        blocks[i] = at_any_scale(at.dtype, blocks[i]);
    }
    batch all = make_inputs(kind, at, count, blocks, one_in(2) ? KETLA_LOWER : KETLA_UPPER);
    make_outputs(&all, NULL);
    run_checked(&all);
    for (int64_t i = 1; i < count; i++) {
        end_case();
    }
}

/* A start may be anything, of any rank and scale. */
static void try_warm_start(setting at) {
    enum { MOST_BLOCKS = 3 };
    batch_kind kind = one_in(3) ? EIGH : SVD;
    ketla_start_side side = one_in(2) ? KETLA_START_LEFT : KETLA_START_RIGHT;
    int64_t count = 1 + sample_below(MOST_BLOCKS);
    host_matrix blocks[MOST_BLOCKS], starts[MOST_BLOCKS];
    for (int64_t i = 0; i < count; i++) {
        blocks[i] = kind == EIGH ? draw_hermitian(at.dtype, draw_order())
                                 : draw_general(at.dtype, draw_shape());
        blocks[i] = at_any_scale(at.dtype, blocks[i]);
        int64_t length = side == KETLA_START_LEFT ? blocks[i].rows : blocks[i].cols;
        starts[i] = sample_low_rank(at.dtype, length, sample_below(12), 1 + sample_below(20));
        starts[i] = host_scaled(draw_scale(at.dtype) / 64, starts[i]);
    }
    batch all = make_inputs(kind, at, count, blocks, one_in(2) ? KETLA_LOWER : KETLA_UPPER);
    set_starts(&all, starts, side, 1 + (int32_t)sample_below(2));
    ketla_truncation rule = {sizeof rule, .max_rank = 1 + sample_below(16),
                             .by = KETLA_TRUNCATE_BY_MODULUS};
    rule.rtol = one_in(3) ? 1e-3 : 0;
    rule.absorb = kind == SVD ? (ketla_absorb)sample_below(KETLA_ABSORB_BOTH) : 0;
    int64_t ranks[MOST_BLOCKS];
    run_approximate(&all, &rule, ranks);
    for (int64_t i = 1; i < count; i++) {
        end_case();
    }
}

static void try_sparse_product(setting at) {
    begin_case("spgemm");
    shape size = draw_shape();
    int64_t inner = draw_order();
    host_sparse a = sample_sparse(at.dtype, size.rows, inner, sample_below(8 * size.rows));
    host_sparse b = sample_sparse(at.dtype, inner, size.cols, sample_below(8 * inner));
    known_product known = product_of(a, b);
    const ketla_sparse *left = sparse_input(sample_form(at.dtype), a);
    const ketla_sparse *right = sparse_input(sample_form(at.dtype), b);
    ketla_sparse *c = sample_output(sample_form(at.dtype), known.c);
    checked_spgemm(left, right, c, &DRAW_FROM(spgemm_ways), known);
}

static void try_contraction(setting at) {
    static const char *const terms[][4] = {{"abc", "cde", "abde", "abc,cde->abde"},
                                           {"acbd", "dce", "eba", "acbd,dce->eba"},
                                           {"abc", "cbd", "dba", "abc,cbd->dba"},
                                           {"aab", "bcd", "dc", "aab,bcd->dc"}};
    const char *const *term = DRAW_FROM(terms);
    begin_case("%s", term[3]);
    alphabet letters = {{0}};
    for (int label = 'a'; label <= 'e'; label++) {
        letters.extents[label] = 1 + sample_below(9);
    }
    host_tensor values[2];
    values[0] = sample_term(at.dtype, &letters, term[0]);
    values[1] = sample_term(at.dtype, &letters, term[1]);
    host_tensor expected = host_einsum(term[3], values);
    const ketla_tensor *inputs = tensor_inputs(scattered(at), 2, values);
    ketla_tensor *c = tensor_output(scattered(at), expected.modes, expected.shape);
    REQUIRE_OK(ketla_einsum(suite_context(), term[3], 2, inputs, c, NULL, NULL));
    check_tensor(at.dtype, fetch_tensor(c), expected);
}

static drawn_operation *const operations[] = {
    try_qr,          try_qr,       try_qr,   try_qr,     try_svd,         try_svd,
    try_svd,         try_svd,      try_svd,  try_svd,    try_svd,         try_polar,
    try_eigh,        try_eigh,     try_eigh, try_eigh,   try_tridiagonal, try_eig,
    try_solve,       try_cholesky, try_gemm, try_ragged, try_warm_start,  try_sparse_product,
    try_contraction, try_few};

TEST(random_cases_keep_the_bounds_and_agree_with_the_cpu) {
    run_draws(operations, COUNT_OF(operations));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cases_keep_the_bounds_and_agree_with_the_cpu),
    };
    return RUN_SUITE(argc, argv, tests);
}
