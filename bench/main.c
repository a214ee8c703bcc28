/* ketla-bench: runs the chosen cases on the chosen backends. */
#include "bench/options.h"
#include "bench/results.h"
#include "bench/standard.h"
#include "bench/sweep.h"
#include "bench/vendor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench_run {
    bench_options options;
    FILE *json;
    int selected, failed;
} bench_run;

typedef struct measurement {
    const bench_case *task;
    case_result result;
} measurement;

static void measure(bench_rig *rig, void *state) {
    measurement *job = state;
    /* No case inherits scratch from a larger one, and only a DMRG inherits a state. */
    if (job->task->operation->form != FORM_MODEL) {
        rig_drop_kept(rig);
    }
    rig_check(rig, ketla_context_trim(rig->context));
    job->task->operation->measure(rig, job->task, &job->result);
}

static void measure_and_print(bench_run *run, bench_rig *rig, const bench_case *task) {
    measurement job = {.task = task, .result = {.baseline = "none", .report = KETLA_REPORT_INIT}};
    rig->stages = (stage_log){0};
    if (rig_try(rig, measure, &job)) {
        char baseline[64];
        if (task->mkl_threads > 0) {
            snprintf(baseline, sizeof baseline, "MKL %s", job.result.baseline);
            job.result.baseline = baseline;
        }
        print_result(run->json, rig, task, &job.result);
        print_stages(&rig->stages);
        run->failed += job.result.accuracy.ratio > BOUND_FACTOR;
    } else {
        print_failure(run->json, rig, task);
        run->failed++;
    }
}

static void measure_on_threads(bench_run *run, bench_rig *rig, const bench_case *task,
                               int threads) {
    bench_rig own;
    if (rig_open(&own, "cpu", threads, run->options.stages)) {
        measure_and_print(run, &own, task);
    } else {
        fprintf(stderr, "ketla-bench: %s\n", own.message);
        run->failed++;
    }
    rig_close(&own);
    /* The BLAS has one count of threads for all rigs, which opening it again restores. */
    rig->vendor->open(rig);
}

static void run_case(bench_run *run, bench_rig *rig, const bench_case *task) {
    run->selected++;
    const char *reason = case_unavailable(rig, task);
    if (reason != NULL) {
        print_skipped(task, reason);
    } else if (threads_of(rig, task) > 0) {
        measure_on_threads(run, rig, task, threads_of(rig, task));
    } else {
        measure_and_print(run, rig, task);
    }
}

/* With no types of its own, the case takes its operation's usual one. */
static void run_variants(bench_run *run, bench_rig *rig, const char *name, unsigned own_dtypes) {
    const bench_options *options = &run->options;
    bench_case task;
    if ((options->filter != NULL && !strstr(name, options->filter)) || !parse_case(name, &task)) {
        return;
    }
    task.skip_baseline = options->skip_baseline;
    task.phases = options->stages;
    if (options->quick) {
        task.effort = EFFORT_QUICK;
    }
    if (own_dtypes == 0) {
        own_dtypes = DTYPE_BIT(task.operation->single ? KETLA_F32 : KETLA_F64);
    }
    unsigned dtypes = options->dtypes != 0 ? options->dtypes : own_dtypes;
    for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_C128; dtype++) {
        for (ketla_algorithm algorithm = 0; options->algorithms >> algorithm != 0; algorithm++) {
            if ((dtypes & DTYPE_BIT(dtype)) != 0 && (options->algorithms >> algorithm & 1) != 0) {
                task.input.dtype = dtype;
                task.algorithm = algorithm;
                run_case(run, rig, &task);
            }
        }
    }
}

static void run_area(bench_run *run, bench_rig *rig, const standard_area *area) {
    for (const standard_case *row = area->cases; row->name != NULL; row++) {
        if (row->backend == NULL || strcmp(row->backend, rig->info.backend) == 0) {
            run_variants(run, rig, row->name, row->dtypes);
        }
    }
}

static void run_cases(bench_run *run, bench_rig *rig) {
    print_heading(rig);
    if (run->options.sweep_low > 0) {
        run->failed += run_sweep(rig, &run->options, run->json, &run->selected);
        return;
    }
    for (int i = 0; i < run->options.case_count; i++) {
        run_variants(run, rig, run->options.cases[i], 0);
    }
    for (const standard_area *area = standard_areas; area->name != NULL; area++) {
        bool chosen = run->options.area == NULL || run->options.area == area;
        if (run->options.case_count == 0 && chosen) {
            run_area(run, rig, area);
        }
    }
}

static void run_backend(bench_run *run, const char *spec, bool required) {
    bench_rig rig;
    if (rig_open(&rig, spec, 0, run->options.stages)) {
        run_cases(run, &rig);
    } else {
        fprintf(stderr, "ketla-bench: %s%s\n", required ? "" : "skipped: ", rig.message);
        run->failed += required;
    }
    rig_close(&rig);
}

int main(int argc, char **argv) {
    bench_run run = {0};
    parse_options(argc, argv, &run.options);
    const char *json_path = run.options.json_path;
    run.json = json_path != NULL ? fopen(json_path, "w") : NULL;
    if (json_path != NULL && run.json == NULL) {
        fprintf(stderr, "ketla-bench: %s: %s\n", json_path, strerror(errno));
        return EXIT_FAILURE;
    }
    if (run.options.backend != NULL) {
        run_backend(&run, run.options.backend, true);
    } else {
        run_backend(&run, "cpu", true);
        run_backend(&run, "cuda", false);
    }
    if (run.json != NULL && (ferror(run.json) | fclose(run.json)) != 0) {
        fprintf(stderr, "ketla-bench: %s could not be written\n", json_path);
        return EXIT_FAILURE;
    }
    if (run.selected == 0 && run.failed == 0) {
        fprintf(stderr, "ketla-bench: no case matches\n");
        return EXIT_FAILURE;
    }
    return run.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
