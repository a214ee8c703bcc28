/* ScaLAPACK's routines are replaced by ones that run them, and then fail on the last rank alone. */
#include <dlfcn.h>

#include "distributed/prototypes.h"
#include "tests/mpi/checked.h"

enum { ORDER = 19 };

typedef enum fault { NONE, BAD_INFO, BAD_VECTORS } fault;

static fault divide_fault, iteration_fault, svd_fault;

static void spoil(fault kind, void *vectors, int *info) {
    if (kind == BAD_INFO && is_last()) {
        *info = 1;
    } else if (kind == BAD_VECTORS && is_last()) {
        *(double *)vectors += 1e-3;
    }
}

#define FIND_NEXT(name)                                                                            \
    __typeof__(name) *next = NULL;                                                                 \
    *(void **)&next = dlsym(RTLD_NEXT, #name)
#define VISIBLE __attribute__((visibility("default")))
#define MATRIX(a) void *(a), const int *a##_row, const int *a##_col, const int *a##_descriptor
#define PASS(a) a, a##_row, a##_col, a##_descriptor

VISIBLE void pdstedc_(const char *job, const int *n, void *d, void *e, MATRIX(z), void *work,
                      const int *length, int *integers, const int *integer_count, int *info,
                      size_t job_length) {
    FIND_NEXT(pdstedc_);
    next(job, n, d, e, PASS(z), work, length, integers, integer_count, info, job_length);
    spoil(divide_fault, z, info);
}

VISIBLE void pdsyev_(const char *job, const char *triangle, const int *n, MATRIX(a), void *w,
                     MATRIX(z), void *work, const int *length, int *info, size_t job_length,
                     size_t triangle_length) {
    FIND_NEXT(pdsyev_);
    next(job, triangle, n, PASS(a), w, PASS(z), work, length, info, job_length, triangle_length);
    spoil(iteration_fault, z, info);
}

VISIBLE void pdgesvd_(const char *left, const char *right, const int *m, const int *n, MATRIX(a),
                      void *s, MATRIX(u), MATRIX(vh), void *work, const int *length, int *info,
                      size_t left_length, size_t right_length) {
    FIND_NEXT(pdgesvd_);
    next(left, right, m, n, PASS(a), s, PASS(u), PASS(vh), work, length, info, left_length,
         right_length);
    spoil(svd_fault, u, info);
}

static void set_faults(fault divide, fault iteration, fault svd) {
    divide_fault = divide;
    iteration_fault = iteration;
    svd_fault = svd;
}

TEST(divide_and_conquer_falls_back_to_iteration) {
    for (int i = 0; i < 4; i++) {
        ketla_dtype dtype = i < 2 ? KETLA_F64 : KETLA_C128;
        set_faults(i % 2 == 0 ? BAD_INFO : BAD_VECTORS, NONE, NONE);
        CHECK(checked_spread_eigh(dtype, sample_hermitian(dtype, ORDER), (ketla_eigh_options){0}, 0,
                                  ORDER)
                  .report.fell_back);
    }
}

TEST(each_svd_falls_back_to_the_other) {
    host_matrix a = sample_gaussian(KETLA_F64, ORDER + 5, ORDER);
    for (fault kind = BAD_INFO; kind <= BAD_VECTORS; kind++) {
        set_faults(NONE, NONE, kind);
        ketla_report report =
            checked_spread_svd(KETLA_F64, a, (ketla_truncation){0}, KETLA_ALGORITHM_VENDOR).report;
        CHECK(report.fell_back && report.algorithm == KETLA_ALGORITHM_GRAM);
        set_faults(kind, kind, NONE);
        report =
            checked_spread_svd(KETLA_F64, a, (ketla_truncation){0}, KETLA_ALGORITHM_GRAM).report;
        CHECK(report.fell_back && report.algorithm == KETLA_ALGORITHM_VENDOR);
    }
}

TEST(without_a_routine_that_converges_all_ranks_say_so) {
    const ketla_mpi_matrix *a =
        spread_input(KETLA_F64, ALLOCATED, sample_hermitian(KETLA_F64, ORDER));
    const ketla_mpi_matrix *v = spread_output(KETLA_F64, ALLOCATED, ORDER, ORDER);
    set_faults(BAD_INFO, BAD_INFO, BAD_INFO);
    CHECK_ALL_FAIL(ketla_mpi_eigh(test_grid(), a, NULL, v, NULL, NULL), KETLA_ERROR_NO_CONVERGENCE,
                   "converge");
    CHECK_ALL_FAIL(ketla_mpi_svd_truncated(test_grid(), a, NULL, v, NULL, NULL, NULL, NULL),
                   KETLA_ERROR_NO_CONVERGENCE, "converge");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divide_and_conquer_falls_back_to_iteration),
        cmocka_unit_test(each_svd_falls_back_to_the_other),
        cmocka_unit_test(without_a_routine_that_converges_all_ranks_say_so),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}
