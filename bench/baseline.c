#include "bench/baseline.h"

#include "bench/accuracy.h"

static ketla_matrix tall_form(bench_rig *rig, ketla_matrix a) {
    if (a.rows >= a.cols) {
        return a;
    }
    ketla_matrix adjoint = ketla_adjoint(a);
    ketla_matrix tall = rig_matrix(rig, a.dtype, a.cols, a.rows);
    rig_check(rig, ketla_copy(rig->context, &adjoint, &tall));
    return tall;
}

static vendor_plan make_plan(bench_rig *rig, vendor_routine routine, bool vectors, int64_t lowest,
                             ketla_matrix input) {
    bool svd = routine == VENDOR_SVD || routine == VENDOR_POLAR_SVD;
    bool qr = routine == VENDOR_QR || routine == VENDOR_QR_R;
    vendor_plan plan = {.routine = routine, .vectors = vectors, .lowest = lowest};
    plan.input = svd ? tall_form(rig, input) : input;
    ketla_dtype dtype = input.dtype;
    int64_t m = plan.input.rows, n = plan.input.cols, k = smaller(m, n);
    plan.a = rig_matrix(rig, dtype, m, n);
    plan.values = rig_matrix(rig, qr ? dtype : ketla_dtype_real(dtype), k, 1);
    if (svd && vectors) {
        plan.left = rig_matrix(rig, dtype, m, k);
    }
    if ((svd && vectors) || routine == VENDOR_QR) {
        plan.right = rig_matrix(rig, dtype, k, n);
    }
    rig->vendor->reserve(rig, &plan);
    return plan;
}

vendor_plan baseline_plan(bench_rig *rig, vendor_routine routine, bool vectors,
                          ketla_matrix input) {
    return make_plan(rig, routine, vectors, 0, input);
}

vendor_plan baseline_lowest_plan(bench_rig *rig, int64_t count, ketla_matrix input) {
    return make_plan(rig, VENDOR_EIGH_LOWEST, true, count, input);
}

static void restore_input(bench_rig *rig, void *state) {
    vendor_plan *plan = state;
    rig->vendor->copy(rig, plan->input, plan->a);
}

static void run_plan(bench_rig *rig, void *state) {
    rig->vendor->run(rig, state);
}

static void check_info(bench_rig *rig, void *state) {
    vendor_plan *plan = state;
    int64_t info = rig->vendor->info(rig, plan);
    if (info != 0) {
        rig_fail(rig, "%s gave info %lld", rig->vendor->names[plan->routine], (long long)info);
    }
}

contender baseline_contender(vendor_plan *plan) {
    return (contender){
        .before = restore_input, .run = run_plan, .after = check_info, .state = plan};
}

void baseline_run_once(bench_rig *rig, vendor_plan *plan) {
    restore_input(rig, plan);
    run_plan(rig, plan);
    check_info(rig, plan);
}

const double *baseline_values(bench_rig *rig, vendor_routine routine, ketla_matrix input) {
    int64_t count = smaller(input.rows, input.cols);
    double *values = rig_host(rig, count * (int64_t)sizeof(double));
    int mark = rig->allocation_count;
    vendor_plan plan = baseline_plan(rig, routine, false, widened(rig, input));
    baseline_run_once(rig, &plan);
    rig->vendor->copy(rig, plan.values, ketla_vector(KETLA_F64, values, count));
    rig_release(rig, mark);
    return values;
}
