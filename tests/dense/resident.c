#include "tests/dense/resident.h"

static void free_matrix(void *matrix) {
    CHECK_EQUAL(ketla_matrix_free(suite_context(), matrix), KETLA_OK);
}

static void trim_context(void *context) {
    CHECK_EQUAL(ketla_context_trim(context), KETLA_OK);
}

const ketla_matrix *resident_matrix(ketla_dtype dtype, int64_t rows, int64_t cols) {
    ketla_matrix *a = case_allocate(1, sizeof *a);
    if (ketla_matrix_alloc(suite_context(), dtype, rows, cols, a) == KETLA_ERROR_MEMORY) {
        skip_because("%s", ketla_error_message(suite_context()));
    }
    at_end_of_case(free_matrix, a);
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(NAN), a));
    return a;
}

void need_memory(int64_t bytes) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(suite_context(), &info));
    if (info.memory_bytes < bytes) {
        skip_because("this needs %d GiB, and the backend has %d", (int)(bytes >> 30),
                     (int)(info.memory_bytes >> 30));
    }
    at_end_of_case(trim_context, suite_context());
}

double norm_one(const ketla_matrix *a) {
    double norm = NAN;
    REQUIRE_OK(ketla_norm(suite_context(), KETLA_NORM_ONE, a, &norm));
    return norm;
}

void add_product(double alpha, ketla_matrix a, ketla_matrix b, const ketla_matrix *c) {
    REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(alpha), &a, &b, ketla_real(1), c));
}

void set_diagonal(const ketla_matrix *a, host_matrix values) {
    ketla_matrix diagonal = ketla_diagonal(*a);
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(0), a));
    REQUIRE_OK(ketla_copy(suite_context(), input(plain_setting(a->dtype), values), &diagonal));
}

/* In slabs of rows, or the check's own sums would lose more than the bound. */
void check_orthonormal_in_place(const ketla_matrix *q, const ketla_matrix *work) {
    enum { SLAB = 1 << 14 };
    set_diagonal(work, host_constant(q->cols, 1, 1));
    for (int64_t row = 0; row < q->rows; row += SLAB) {
        ketla_matrix slab = ketla_block(*q, row, 0, smaller(SLAB, q->rows - row), q->cols);
        add_product(-1, ketla_adjoint(slab), slab, work);
    }
    CHECK_BOUND("the loss of orthogonality", norm_one(work), residual_bound(q->dtype, q->rows));
}
