/* A program's gathers. */
#include "backends/cpu/program/records.h"
#include "backends/cpu/runs.h"

enum { WIDE_RUN = 128 };

/* Returns the run along the first mode that has this number, from entry `first` on. */
static cpu_run run_of(const cpu_job *job, const kt_gather *gather, const kt_source *source,
                      int64_t number, int64_t first) {
    const int64_t *extents = job->lists->numbers + gather->shape;
    const int64_t *strides = job->lists->numbers + source->strides;
    int64_t offset = source->offset + first * strides[0];
    for (int32_t i = 1; i < gather->modes; number /= extents[i++]) {
        offset += number % extents[i] * strides[i];
    }
    char *data = job->buffers[source->buffer];
    return (cpu_run){data + offset * ketla_dtype_size(job->lists->dtype), strides[0],
                     source->conjugated != 0};
}

static void add_run(const cpu_job *job, int64_t length, ketla_scalar factor, cpu_run run,
                    bool is_first, ketla_scalar *sums) {
    ketla_scalar values[WIDE_RUN];
    cpu_loops_for(job->lists->dtype)->read(length, 1, run, values);
    cpu_loops_for(KETLA_C128)
        ->axpby(length, factor, (cpu_run){values, 1, false}, ketla_real(!is_first),
                (cpu_run){sums, 1, false});
}

/* This sums in double precision, so that any number of sources keeps the accuracy. */
static void gather_widely(const cpu_job *job, const kt_gather *gather) {
    const int64_t *extents = job->lists->numbers + gather->shape;
    const kt_source target = {gather->offset, gather->shape + gather->modes, gather->buffer, 0,
                              kt_kept_share(gather->update, job->beta)};
    int64_t runs = 1;
    for (int32_t i = 1; i < gather->modes; i++) {
        runs *= extents[i];
    }
    for (int64_t number = 0; number < runs; number++) {
        for (int64_t first = 0; first < extents[0]; first += WIDE_RUN) {
            int64_t length = kt_min(WIDE_RUN, extents[0] - first);
            cpu_run out = run_of(job, gather, &target, number, first);
            ketla_scalar sums[WIDE_RUN];
            add_run(job, length, target.coefficient, out, true, sums);
            for (int32_t k = 0; k < gather->sources; k++) {
                const kt_source *source = &job->lists->sources[gather->first_source + k];
                add_run(job, length,
                        kt_scaled_coefficient(gather->update, job->alpha, source->coefficient),
                        run_of(job, gather, source, number, first), false, sums);
            }
            cpu_loops_for(job->lists->dtype)->write(length, sums, out);
        }
    }
}

void cpu_run_gathers(const cpu_job *job, int64_t first, int64_t end) {
    for (int64_t i = first; i < end; i++) {
        gather_widely(job, &job->lists->gathers[i]);
    }
}
