/* CHOLMOD and CXSparse, called directly. They store by columns, so they see each CSR matrix as its
 * transpose, and find a b as bt at. None of these routines uses threads or the BLAS. */
#include "bench/sparse/baseline.h"

#include <cholmod.h>
#include <cs.h>

typedef struct cholmod_call {
    sparse_plan *plan;
    cholmod_common common;
    cholmod_sparse a, b, c;
    cholmod_dense x, y;
} cholmod_call;

static void release_call(bench_rig *rig, void *state) {
    (void)rig;
    cholmod_finish(&((cholmod_call *)state)->common);
}

static int entry_type(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? CHOLMOD_COMPLEX : CHOLMOD_REAL;
}

static cholmod_sparse as_cholmod(ketla_sparse a) {
    return (cholmod_sparse){.nrow = a.cols,
                            .ncol = a.rows,
                            .nzmax = a.count,
                            .p = a.offsets,
                            .i = a.col_indices,
                            .x = a.values,
                            .itype = CHOLMOD_INT,
                            .xtype = entry_type(a.dtype),
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = true,
                            .packed = true};
}

static cholmod_dense as_dense(ketla_matrix a) {
    return (cholmod_dense){.nrow = a.rows,
                           .ncol = a.cols,
                           .nzmax = a.rows * a.cols,
                           .d = a.rows,
                           .x = a.data,
                           .xtype = entry_type(a.dtype),
                           .dtype = CHOLMOD_DOUBLE};
}

static cs_ci as_cxsparse(ketla_sparse a) {
    return (cs_ci){.nzmax = (int)a.count,
                   .m = (int)a.cols,
                   .n = (int)a.rows,
                   .p = a.offsets,
                   .i = a.col_indices,
                   .x = a.values,
                   .nz = -1};
}

/* Its workspace stays in `common` from the first run on. */
static cholmod_call *new_call(bench_rig *rig, sparse_plan *plan,
                              void (*run)(bench_rig *rig, void *state)) {
    if (is_single(plan->a.dtype)) {
        rig_fail(rig, "it has no single precision");
    }
    cholmod_call *call = rig_object(rig, sizeof *call, release_call);
    cholmod_start(&call->common);
    call->common.print = 0;
    call->plan = plan;
    call->a = as_cholmod(plan->a);
    plan->side = (contender){.run = run, .state = call};
    return call;
}

static _Noreturn void fail_call(bench_rig *rig, const cholmod_call *call) {
    rig_fail(rig, "%s: status %d", call->plan->name, call->common.status);
}

static void run_real_product(bench_rig *rig, void *state) {
    cholmod_call *call = state;
    cholmod_sparse *c = cholmod_ssmult(&call->b, &call->a, 0, true, true, &call->common);
    if (c == NULL) {
        fail_call(rig, call);
    }
    call->plan->c.count = ((const int *)c->p)[c->ncol];
    cholmod_free_sparse(&c, &call->common);
}

/* Frees its argument, which may be null. */
static cs_ci *transposed(cs_ci *a) {
    cs_ci *result = cs_ci_transpose(a, true);
    cs_ci_spfree(a);
    return result;
}

/* CHOLMOD's product is real only. CXSparse sorts by transposing twice. */
static void run_complex_product(bench_rig *rig, void *state) {
    sparse_plan *plan = ((cholmod_call *)state)->plan;
    cs_ci a = as_cxsparse(plan->a), b = as_cxsparse(plan->b);
    cs_ci *c = transposed(transposed(cs_ci_multiply(&b, &a)));
    if (c == NULL) {
        rig_fail(rig, "%s: out of memory", plan->name);
    }
    plan->c.count = c->p[c->n];
    cs_ci_spfree(c);
}

static void plan_spgemm(bench_rig *rig, sparse_plan *plan) {
    bool real = !ketla_dtype_is_complex(plan->a.dtype);
    plan->name = real ? "cholmod_ssmult" : "cs_multiply";
    new_call(rig, plan, real ? run_real_product : run_complex_product)->b = as_cholmod(plan->b);
}

static void run_spmm(bench_rig *rig, void *state) {
    cholmod_call *call = state;
    double one[2] = {1, 0}, zero[2] = {0, 0};
    if (!cholmod_sdmult(&call->a, true, one, zero, &call->x, &call->y, &call->common)) {
        fail_call(rig, call);
    }
}

static void plan_spmm(bench_rig *rig, sparse_plan *plan) {
    plan->name = "cholmod_sdmult";
    if (plan->x.row_stride != 1) {
        rig_fail(rig, "it takes no row-major operands");
    }
    cholmod_call *call = new_call(rig, plan, run_spmm);
    if (ketla_dtype_is_complex(plan->a.dtype)) {
        call->a = as_cholmod(conjugate_of(rig, plan->a)); /* it applies the adjoint */
    }
    call->x = as_dense(plan->x);
    call->y = as_dense(plan->y);
}

/* This is cholmod_transpose() without the allocation. */
static void run_transpose(bench_rig *rig, void *state) {
    cholmod_call *call = state;
    if (!cholmod_transpose_unsym(&call->a, 1, NULL, NULL, 0, &call->c, &call->common)) {
        fail_call(rig, call);
    }
}

static void plan_transpose(bench_rig *rig, sparse_plan *plan) {
    plan->name = "cholmod_transpose";
    new_call(rig, plan, run_transpose)->c = as_cholmod(plan->c);
}

const sparse_vendor sparse_vendor_cpu = {
    .spgemm = plan_spgemm, .spmm = plan_spmm, .transpose = plan_transpose};
