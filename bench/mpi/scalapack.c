#include "bench/mpi/scalapack.h"

#include "distributed/prototypes.h"

void pdsyevd_(const char *job, const char *triangle, const int *n, MATRIX_PARAMETERS, double *w,
              MATRIX_PARAMETERS, double *work, const int *length, int *integers,
              const int *integer_count, int *info, size_t, size_t);

const char *const scalapack_names[SPREAD_KIND_COUNT] = {"pdsyevd", "pdgesvd", "pdgeqrf+pdorgqr",
                                                        "pdgemm"};

typedef struct scalapack_plan {
    const spread_rig *ranks;
    const spread_operands *given;
    spread_operands own;
    int a[DESC_LENGTH], left[DESC_LENGTH], right[DESC_LENGTH];
    double *work;
    int *integers;
    int length, integer_count;
} scalapack_plan;

static void describe(const spread_rig *ranks, const ketla_mpi_matrix *a, int *descriptor) {
    descriptor[DESC_TYPE] = DESC_BLOCK_CYCLIC;
    descriptor[DESC_CONTEXT] = ranks->info.blacs_context;
    descriptor[DESC_M] = (int)a->rows;
    descriptor[DESC_N] = (int)a->cols;
    descriptor[DESC_MB] = descriptor[DESC_NB] = ranks->info.block;
    descriptor[DESC_LLD] = (int)a->leading;
}

static void restore(bench_rig *rig, void *state) {
    (void)rig;
    scalapack_plan *plan = state;
    spread_check(plan->ranks, ketla_mpi_copy(plan->ranks->grid, &plan->given->a, &plan->own.a));
}

#define MATRIX(name) plan->own.name.data, &one, &one, plan->name

static void call(bench_rig *rig, void *state) {
    scalapack_plan *plan = state;
    const int one = 1, m = plan->a[DESC_M], n = plan->a[DESC_N], k = m < n ? m : n;
    double *values = plan->own.values.data;
    int info = 0;
    switch (plan->own.kind) {
    case SPREAD_EIGH:
        pdsyevd_("V", "L", &n, MATRIX(a), values, MATRIX(left), plan->work, &plan->length,
                 plan->integers, &plan->integer_count, &info, 1, 1);
        break;
    case SPREAD_SVD:
        pdgesvd_("V", "V", &m, &n, MATRIX(a), values, MATRIX(left), MATRIX(right), plan->work,
                 &plan->length, &info, 1, 1);
        break;
    case SPREAD_QR:
        pdgeqrf_(&m, &n, MATRIX(a), values, plan->work, &plan->length, &info);
        pdorgqr_(&m, &k, &k, MATRIX(a), values, plan->work, &plan->length, &info);
        break;
    default:
        pdgemm_("N", "N", &m, &n, &n, &(double){1}, MATRIX(a), MATRIX(right), &(double){0},
                MATRIX(left));
    }
    if (info != 0) {
        rig_fail(rig, "%s gave info %d", scalapack_names[plan->own.kind], info);
    }
}

contender scalapack_contender(const spread_rig *ranks, const spread_operands *given) {
    bench_rig *rig = ranks->rig;
    int64_t m = given->a.rows, n = given->a.cols;
    scalapack_plan *plan = rig_host(rig, sizeof *plan);
    *plan = (scalapack_plan){ranks, given, spread_room(ranks, given->kind, m, n, smaller(m, n)),
                             .length = -1, .integer_count = -1};
    describe(ranks, &plan->own.a, plan->a);
    describe(ranks, &plan->own.left, plan->left);
    describe(ranks, &plan->own.right, plan->right);
    plan->own.values = rig_matrix(rig, KETLA_F64, n + 1, 1);
    plan->work = rig_host(rig, sizeof *plan->work);
    plan->integers = rig_host(rig, sizeof *plan->integers);
    if (given->kind == SPREAD_GEMM) {
        spread_check(ranks, ketla_mpi_copy(ranks->grid, &given->right, &plan->own.right));
    } else {
        call(rig, plan);
        /* The answers to the query are too small for some routines. */
        plan->length =
            (int)plan->work[0] + (int)(m + n + ranks->info.block) * (2 * ranks->info.block + 8);
        plan->integer_count = plan->integers[0] + (int)(2 * n) + 2 * ranks->info.block;
        plan->work = rig_zeros(rig, KETLA_F64, plan->length, 1).data;
        plan->integers = rig_host(rig, plan->integer_count * (int64_t)sizeof *plan->integers);
    }
    return (contender){.before = restore, .run = call, .state = plan};
}
