#include "tests/lapack/mock_copies.h"

static _Thread_local int64_t copies;

int64_t mock_copy_count(void) {
    return copies;
}

static void copy(int parts, int64_t count, const double *source, int64_t source_step,
                 double *target, int64_t target_step) {
    copies++;
    for (int64_t i = 0; i < count; i++) {
        int64_t from = (source_step < 0 ? i + 1 - count : i) * source_step;
        int64_t to = (target_step < 0 ? i + 1 - count : i) * target_step;
        for (int part = 0; part < parts; part++) {
            target[to * parts + part] = source[from * parts + part];
        }
    }
}

void scipy_dcopy_64_(const int64_t *count, const double *source, const int64_t *source_step,
                     double *target, const int64_t *target_step) {
    copy(1, *count, source, *source_step, target, *target_step);
}

void scipy_zcopy_64_(const int64_t *count, const double *source, const int64_t *source_step,
                     double *target, const int64_t *target_step) {
    copy(2, *count, source, *source_step, target, *target_step);
}
