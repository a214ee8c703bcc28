/* The SVD of every block, cut to half of all values: the plan, the extraction and the freeing. */
#include "bench/dense/scores.h"
#include "bench/ragged/loop.h"

#include <math.h>

typedef struct svd_trial {
    ketla_ragged_options options;
    ketla_truncation truncation;
    ketla_report *report;
    block_batch a;
    ketla_ragged_plan *plan;
    int64_t *ranks;
    ketla_matrix *u, *s, *vh;
} svd_trial;

static int64_t value_count(ketla_matrix a) {
    return smaller(a.rows, a.cols);
}

static void make_plan(bench_rig *rig, svd_trial *trial) {
    rig_check(rig, ketla_plan_ragged_svd(rig->context, trial->a.count, trial->a.blocks,
                                         &trial->truncation, &trial->plan, trial->ranks,
                                         &trial->options, trial->report));
}

static void free_plan(bench_rig *rig, void *state) {
    svd_trial *trial = state;
    (void)ketla_ragged_plan_free(rig->context, trial->plan);
    trial->plan = NULL;
}

static void call_ketla(bench_rig *rig, void *state) {
    svd_trial *trial = state;
    make_plan(rig, trial);
    rig_check(rig,
              ketla_ragged_plan_extract(rig->context, trial->plan, trial->u, trial->s, trial->vh));
    free_plan(rig, trial);
}

/* A first plan, which is not timed, gives the outputs' sizes. */
static void make_outputs(bench_rig *rig, svd_trial *trial) {
    trial->ranks = rig_host(rig, trial->a.count * (int64_t)sizeof *trial->ranks);
    make_plan(rig, trial);
    free_plan(rig, trial);
    trial->u = batch_descriptors(rig, trial->a);
    trial->s = batch_descriptors(rig, trial->a);
    trial->vh = batch_descriptors(rig, trial->a);
    for (int64_t i = 0; i < trial->a.count; i++) {
        ketla_matrix a = trial->a.blocks[i];
        trial->u[i] = rig_output(rig, a.dtype, a.rows, trial->ranks[i]);
        trial->s[i] = rig_output(rig, ketla_dtype_real(a.dtype), trial->ranks[i], 1);
        trial->vh[i] = rig_output(rig, a.dtype, trial->ranks[i], a.cols);
    }
}

/* What the true spectra say of the ranks that were chosen. */
typedef struct cut_summary {
    int64_t rank;
    double largest, least_kept, largest_dropped;
    double total_weight, dropped_weight;
    error_units units; /* the largest block's */
} cut_summary;

static void add_to_cut(cut_summary *cut, ketla_matrix a, const double *spectrum, int64_t rank) {
    cut->rank += rank;
    cut->largest = fmax(cut->largest, spectrum[0]);
    if (rank > 0) {
        cut->least_kept = fmin(cut->least_kept, spectrum[rank - 1]);
    }
    if (rank < value_count(a)) {
        cut->largest_dropped = fmax(cut->largest_dropped, spectrum[rank]);
    }
    cut->total_weight += tail_weight(a, spectrum, 0);
    cut->dropped_weight += tail_weight(a, spectrum, rank);
    if (units_for(a).value > cut->units.value) {
        cut->units = units_for(a);
    }
}

static void score_trial(bench_rig *rig, const svd_trial *trial, accuracy_score *score) {
    cut_summary cut = {.least_kept = INFINITY};
    int mark = rig->allocation_count;
    for (int64_t i = 0; i < trial->a.count; i++) {
        const double *spectrum = block_spectrum(rig, trial->a, i);
        if (trial->ranks[i] > 0) {
            svd_factors factors = {trial->u[i], trial->s[i], trial->vh[i]};
            score_svd(rig, trial->a.blocks[i], spectrum, factors, score);
        }
        add_to_cut(&cut, trial->a.blocks[i], spectrum, trial->ranks[i]);
        rig_release(rig, mark);
    }
    score_error(score, "rank", cut.rank == trial->truncation.max_rank ? 0 : INFINITY, 1);
    /* Two values, each within its own bound, may change places across the cut. */
    score_error(score, "cut", cut.largest_dropped - cut.least_kept,
                2 * cut.units.value * cut.largest);
    score_discarded_weight(cut.units, trial->report->discarded_weight,
                           cut.dropped_weight / cut.total_weight, score);
}

void measure_ragged_svd(bench_rig *rig, const bench_case *task, case_result *result) {
    block_batch a = make_batch(rig, task->batch, task->input.dtype, false);
    svd_trial *trial = rig_object(rig, sizeof *trial, free_plan);
    *trial = (svd_trial){.options = ragged_options(task),
                         .truncation = KETLA_TRUNCATION_INIT,
                         .report = &result->report,
                         .a = a};
    int64_t values = 0;
    for (int64_t i = 0; i < a.count; i++) {
        values += value_count(a.blocks[i]);
    }
    trial->truncation.max_rank = larger(values / 2, 1);
    trial->options.final_cut = 1;
    make_outputs(rig, trial);
    compare_with_plans(rig, task, (contender){.run = call_ketla, .state = trial}, VENDOR_SVD, a,
                       result);
    score_trial(rig, trial, &result->accuracy);
}
