/* A program written against version 1.0, with every inline helper and every initialiser of it. It
 * must build and pass, unchanged, with each later release. */
#include <ketla/dlpack.h>
#include <ketla/ketla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef KETLA_HAVE_MPI
#include <ketla/mpi.h>
#endif

static ketla_context *context;
static ketla_report report = KETLA_REPORT_INIT;
static int failures;

static void expect(int holds, int line) {
    if (!holds) {
        printf("line %d is false; the latest error was \"%s\"\n", line,
               ketla_error_message(context));
        failures++;
    }
}
#define EXPECT(condition) expect(condition, __LINE__)
#define CALL(call) EXPECT((call) == KETLA_OK)
#define NEAR(value, expected) EXPECT(fabs((value) - (expected)) < 1e-12)

/* Symmetric, with the eigenvalues 1 and 3. */
static const double entries[] = {2, 1, 1, 2};
static const int32_t offsets[] = {0, 2, 4}, rows[] = {0, 0, 1, 1}, cols[] = {0, 1, 0, 1};

static void use_descriptors(void) {
    ketla_matrix a = ketla_strided(KETLA_C64, entries, 2, 1, 1, 2);
    EXPECT(ketla_adjoint(a).cols == 2 && ketla_conjugate(a).flags == KETLA_FLAG_CONJUGATE);
    EXPECT(ketla_block(a, 1, 0, 2, 1).rows == -1 && ketla_diagonal(a).rows == 1);
    EXPECT(ketla_on_device(a, 3).device == 3 && ketla_dtype_size(a.dtype) == 8);
    EXPECT(ketla_dtype_is_complex(ketla_dtype_complex(ketla_dtype_real(a.dtype))));
    EXPECT(strcmp(ketla_dtype_name(a.dtype), "c64") == 0 && ketla_version()[0] == '1');
    EXPECT(strcmp(ketla_algorithm_name(KETLA_ALGORITHM_TWO_STAGE), "two_stage") == 0);
    ketla_sparse s = ketla_coo(KETLA_F64, 2, 2, 4, 32, rows, cols, entries);
    EXPECT(ketla_sparse_adjoint(s).row_indices == cols && ketla_sparse_values(s).rows == 4);
    EXPECT(ketla_sparse_on_device(ketla_sparse_conjugate(s), 0).space == KETLA_DEVICE);
    ketla_tensor t = ketla_tensor_over(ketla_sparse_values(s), 2, (const int64_t[]){1, 4});
    EXPECT(ketla_tensor_as_matrix(ketla_tensor_on_device(ketla_tensor_conjugate(t), 0), 1).cols ==
           4);
}

static void use_factorisations(const ketla_matrix *a) {
    double left[4], right[4], values[2], pairs[4];
    ketla_matrix u = ketla_col_major(KETLA_F64, left, 2, 2),
                 v = ketla_col_major(KETLA_F64, right, 2, 2);
    ketla_matrix w = ketla_vector(KETLA_F64, values, 2), z = ketla_vector(KETLA_C128, pairs, 2);
    CALL(ketla_qr(context, a, &u, &v, &(ketla_qr_options)KETLA_QR_OPTIONS_INIT, &report));
    NEAR(right[0], sqrt(5));
    ketla_truncation cut = KETLA_TRUNCATION_INIT;
    cut.max_rank = 1;
    CALL(ketla_svd_truncated(context, a, &cut, &u, &w, &v,
                             &(ketla_svd_options)KETLA_SVD_OPTIONS_INIT, &report));
    NEAR(values[0], 3);
    NEAR(report.discarded_weight, 0.1);
    CALL(ketla_eigh(context, a, &w, &v, &(ketla_eigh_options)KETLA_EIGH_OPTIONS_INIT, &report));
    NEAR(values[0], 1);
    NEAR(right[0], sqrt(0.5));
    CALL(ketla_eig(context, a, &z, NULL, &(ketla_eig_options)KETLA_EIG_OPTIONS_INIT, NULL));
    NEAR(pairs[0], 3);
    ketla_matrix d = ketla_diagonal(*a), e = ketla_block(*a, 1, 0, 1, 1);
    CALL(ketla_tridiagonal_eigh(context, &d, &e, &w, NULL,
                                &(ketla_tridiagonal_options)KETLA_TRIDIAGONAL_OPTIONS_INIT, NULL));
    NEAR(values[1], 3);
    CALL(
        ketla_cholesky(context, a, &u, &(ketla_cholesky_options)KETLA_CHOLESKY_OPTIONS_INIT, NULL));
    CALL(ketla_solve_triangular(
        context, &u, a, &v, &(ketla_solve_triangular_options)KETLA_SOLVE_TRIANGULAR_OPTIONS_INIT));
    NEAR(right[0], sqrt(2));
    CALL(ketla_solve(context, a, a, &v, &(ketla_solve_options)KETLA_SOLVE_OPTIONS_INIT, NULL));
    NEAR(right[3], 1);
    EXPECT(ketla_svd(context, a, NULL, &z, NULL, NULL, NULL) == KETLA_ERROR_ARGUMENT);
}

static void use_batches(const ketla_matrix *a) {
    double values[2], square[4];
    ketla_matrix blocks[] = {*a, ketla_block(*a, 0, 0, 1, 1)};
    ketla_matrix kept[] = {ketla_vector(KETLA_F64, values, 1),
                           ketla_vector(KETLA_F64, values + 1, 1)};
    ketla_truncation cut = KETLA_TRUNCATION_INIT;
    cut.max_rank = 2;
    ketla_ragged_plan *plan = NULL;
    CALL(ketla_plan_ragged_svd(context, 2, blocks, &cut, &plan, NULL,
                               &(ketla_ragged_options)KETLA_RAGGED_OPTIONS_INIT, NULL));
    CALL(ketla_ragged_plan_extract(context, plan, NULL, kept, NULL));
    CALL(ketla_ragged_plan_free(context, plan));
    NEAR(values[0] * values[1], 6);
    ketla_ragged_product product = {*a, ketla_transpose(*a), ketla_complex(2, 0), 0, 0};
    ketla_matrix c = ketla_col_major(KETLA_F64, square, 2, 2);
    CALL(ketla_ragged_gemm(context, 1, &product, ketla_real(0), 1, &c));
    NEAR(square[1], 8);
}

static void use_sparse(void) {
    ketla_sparse a = ketla_csr(KETLA_F64, 2, 2, 4, 32, offsets, cols, entries);
    ketla_sparse b =
        ketla_sparse_transpose(ketla_csc(KETLA_F64, 2, 2, 4, 32, offsets, cols, entries));
    ketla_sparse c = ketla_sparse_new(KETLA_CSR);
    ketla_spgemm_plan *plan = NULL;
    CALL(ketla_plan_spgemm(context, &a, &b, &plan, &(ketla_spgemm_options)KETLA_SPGEMM_OPTIONS_INIT,
                           &report));
    CALL(ketla_spgemm_plan_run(context, plan, &a, &b, &c, NULL));
    CALL(ketla_spgemm_plan_free(context, plan));
    EXPECT(report.entries == 4 && report.products == 8);
    double found[2];
    ketla_matrix x = ketla_vector(KETLA_F64, entries, 2), y = ketla_vector(KETLA_F64, found, 2);
    CALL(ketla_spmv(context, ketla_real(1), &c, &x, ketla_real(0), &y,
                    &(ketla_spmm_options)KETLA_SPMM_OPTIONS_INIT));
    NEAR(found[0], 14);
    ketla_sparse_factors *factors = NULL;
    CALL(ketla_sparse_factor(context, &c, &factors,
                             &(ketla_sparse_factor_options)KETLA_SPARSE_FACTOR_OPTIONS_INIT, NULL));
    CALL(ketla_sparse_solve(context, factors, &y, &y,
                            &(ketla_sparse_solve_options)KETLA_SPARSE_SOLVE_OPTIONS_INIT, NULL));
    NEAR(found[0], 2);
    CALL(ketla_sparse_factors_free(context, factors));
    CALL(ketla_sparse_free(context, &c));
}

static void use_tensors(void) {
    ketla_tensor a = ketla_tensor_view(KETLA_F64, entries, 2, (const int64_t[]){2, 2}, NULL);
    ketla_tensor trace = ketla_tensor_new(0), q = ketla_tensor_new(2);
    CALL(ketla_einsum(context, "ab,ba", 2, (const ketla_tensor[]){a, a}, &trace,
                      &(ketla_contract_options)KETLA_CONTRACT_OPTIONS_INIT, NULL));
    double norm = 0;
    ketla_matrix values = ketla_tensor_values(trace);
    CALL(ketla_norm(context, KETLA_NORM_MAX, &values, &norm));
    NEAR(norm, 10);
    CALL(ketla_tensor_qr(context, &a, KETLA_LABELS("ab"), &q, KETLA_LABELS("ax"), NULL, NULL, NULL,
                         &report));
    EXPECT(report.rank == 2);
    CALL(ketla_tensor_free(context, &trace));
    CALL(ketla_tensor_free(context, &q));

    const int64_t charges[] = {0, 1}, extents[] = {1, 1};
    ketla_leg legs[] = {{2, charges, extents, KETLA_LEG_IN, 0},
                        {2, charges, extents, KETLA_LEG_OUT, 0}};
    ketla_block_tensor blocks, product = ketla_block_tensor_new(2);
    CALL(ketla_block_tensor_alloc(context, KETLA_F64, &(ketla_symmetry){.count = 1}, 2, legs, NULL,
                                  &blocks));
    CALL(ketla_block_tensor_from_dense(context, &a, 1, &blocks));
    ketla_block_tensor bra =
        ketla_block_tensor_conjugate(ketla_block_tensor_over(blocks, blocks.values));
    CALL(ketla_block_tensor_contract(context, ketla_real(1), &blocks, KETLA_LABELS("ab"), &bra,
                                     KETLA_LABELS("cb"), ketla_real(0), &product,
                                     KETLA_LABELS("ac")));
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    CALL(ketla_block_tensor_describe(context, &product, &info));
    CALL(ketla_norm(context, KETLA_NORM_ONE, &product.values, &norm));
    EXPECT(info.blocks == 2 && norm == 8);
    CALL(ketla_block_tensor_free(context, &product));
    CALL(ketla_block_tensor_free(context, &blocks));
}

static ketla_status multiply(void *user, ketla_context *inner, const ketla_matrix *x,
                             const ketla_matrix *y) {
    return ketla_gemm(inner, ketla_real(1), user, x, ketla_real(0), y);
}

static void use_krylov(ketla_matrix *a) {
    ketla_sparse sparse = ketla_csr(KETLA_F64, 2, 2, 4, 32, offsets, cols, entries);
    const ketla_operator operators[] = {
        ketla_dense_operator(a), ketla_sparse_operator(&sparse),
        ketla_hermitian_operator(ketla_callback_operator(KETLA_F64, 2, multiply, a))};
    for (int i = 0; i < 3; i++) {
        double lowest = 0;
        ketla_matrix w = ketla_vector(KETLA_F64, &lowest, 1);
        CALL(ketla_lanczos(context, &operators[i], &w, NULL,
                           &(ketla_krylov_options)KETLA_KRYLOV_OPTIONS_INIT, &report));
        NEAR(lowest, 1);
    }
}

static void use_dlpack(void) {
    ketla_matrix a = ketla_row_major(KETLA_F64, entries, 1, 4);
    ketla_tensor t;
    DLTensor shared;
    int64_t layout[4], other_layout[4];
    CALL(ketla_matrix_to_dlpack(&a, 2, layout, &shared));
    EXPECT(ketla_dtype_from_dlpack(shared.dtype) == KETLA_F64);
    CALL(ketla_tensor_from_dlpack(&shared, &t));
    CALL(ketla_tensor_to_dlpack(&t, other_layout, &shared));
    CALL(ketla_matrix_from_dlpack(&shared, &a));
    EXPECT(a.data == entries && a.rows == 1 && a.cols == 4);
}

/* What needs no running MPI. */
static void use_distributed_views(void) {
#ifdef KETLA_HAVE_MPI
    ketla_mpi_grid_options options = KETLA_MPI_GRID_OPTIONS_INIT;
    ketla_mpi_grid_info info = KETLA_MPI_GRID_INFO_INIT;
    EXPECT(options.size == sizeof options && info.size == sizeof info);
    ketla_mpi_matrix a = {.rows = 5, .cols = 3, .dtype = KETLA_C64};
    a = ketla_mpi_conjugate(ketla_mpi_transpose(ketla_mpi_adjoint(ketla_mpi_block(a, 1, 2, 4, 1))));
    EXPECT(a.rows == 4 && a.cols == 1 && a.row_offset == 1 && a.col_offset == 2 && a.flags == 0);
#endif
}

int main(void) {
    ketla_status status =
        ketla_context_create(NULL, &(ketla_context_options)KETLA_CONTEXT_OPTIONS_INIT, &context);
    if (status != KETLA_OK) {
        const char *backend = getenv("KETLA_BACKEND"), *required = getenv("KETLA_REQUIRE");
        int may_skip = status == KETLA_ERROR_UNAVAILABLE && backend != NULL &&
                       strcmp(backend, "cuda") == 0 &&
                       (required == NULL || strstr(required, backend) == NULL);
        printf("%s: %s\n", may_skip ? "Skipped" : ketla_status_name(status),
               ketla_error_message(NULL));
        return may_skip ? 77 : 1;
    }
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_matrix a, given = ketla_row_major(KETLA_F64, entries, 2, 2);
    CALL(ketla_context_describe(context, &info));
    CALL(ketla_matrix_alloc(context, KETLA_F64, 2, 2, &a));
    CALL(ketla_copy(context, &given, &a));
    EXPECT(a.space == info.space);
    use_descriptors();
    use_dlpack();
    use_distributed_views();
    use_factorisations(&a);
    use_batches(&a);
    use_sparse();
    use_tensors();
    use_krylov(&a);
    CALL(ketla_matrix_free(context, &a));
    ketla_context_destroy(context);
    return failures != 0;
}
