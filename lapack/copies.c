/* Only the names in NumPy's wheels are exported. Their integers have one known width, and no other
 * program's BLAS calls are led through here. Each copy is complete when it returns. */
#include "lapack/copies.h"

#include <string.h>

#include "lapack/crew.h"
#include "lapack/hosts.h"
#include "lapack/tally.h"

enum { SHORTEST_COPY = 640, ARRAY_COUNT = 3 };

/* Sharing loses on a busy machine. So of an array's copies, the first wake the crew and bring in
 * the pages, the next are timed on the host's routine, and the rest are shared until that has lost
 * the time of so many. */
enum { WARMING_COPIES = 16, TIMED_COPIES = 16, MOST_LOST_COPIES = 128 };

typedef struct traffic {
    uintptr_t begin, bytes; /* of the array */
    int64_t copies;
    double hosts_seconds; /* for one copy */
    double credit;        /* the seconds that sharing may still lose */
} traffic;

static _Thread_local traffic expected[ARRAY_COUNT];

void kt_expect_copies(const kt_lapack_call *call) {
    ketla_matrix arrays[ARRAY_COUNT] = {kt_array(call, KT_A, kt_rows(call), kt_integer(call, KT_N)),
                                        kt_vectors(call, KT_U), kt_vectors(call, KT_VT)};
    for (int i = 0; i < ARRAY_COUNT; i++) {
        expected[i] = (traffic){.begin = (uintptr_t)arrays[i].data, .bytes = kt_span(arrays[i])};
    }
}

/* The steps are in elements, as the BLAS has them. */
typedef struct copy {
    int64_t size, count;
    const char *source;
    int64_t source_step;
    char *target;
    int64_t target_step;
} copy;

static inline void move(copy job, int64_t first, int64_t end, int64_t size) {
    for (int64_t i = first; i < end; i++) {
        memcpy(job.target + i * job.target_step * size, job.source + i * job.source_step * size,
               (size_t)size);
    }
}

static void copy_part(const void *data, int part, int parts) {
    copy job = *(const copy *)data;
    int64_t first = job.count * part / parts, end = job.count * (part + 1) / parts;
    if (job.size == sizeof(double)) {
        move(job, first, end, sizeof(double));
    } else {
        move(job, first, end, 2 * sizeof(double));
    }
}

static bool overlaps(const copy *job) {
    const char *source_end = job->source + ((job->count - 1) * job->source_step + 1) * job->size;
    const char *target_end = job->target + ((job->count - 1) * job->target_step + 1) * job->size;
    return (uintptr_t)job->source < (uintptr_t)target_end &&
           (uintptr_t)job->target < (uintptr_t)source_end;
}

/* Returns null unless the copy is between an expected array's column and strided memory. */
static traffic *traffic_of(const copy *job) {
    bool gathers = job->source_step > 1 && job->target_step == 1;
    bool scatters = job->source_step == 1 && job->target_step > 1;
    if (!(gathers || scatters) || overlaps(job)) {
        return NULL;
    }
    uintptr_t column = (uintptr_t)(gathers ? job->target : job->source);
    for (int i = 0; i < ARRAY_COUNT; i++) {
        if (column - expected[i].begin < expected[i].bytes) {
            return &expected[i];
        }
    }
    return NULL;
}

typedef void copy_routine(const int64_t *count, const void *source, const int64_t *source_step,
                          void *target, const int64_t *target_step);

static void pass_on(copy_routine *host, const copy *job) {
    host(&job->count, job->source, &job->source_step, job->target, &job->target_step);
}

static void share(copy_routine *host, const copy *job) {
    if (kt_start_crew(copy_part, job)) {
        kt_join_crew();
    } else {
        pass_on(host, job);
    }
}

static void route(copy_routine *host, const copy *job) {
    traffic *array = traffic_of(job);
    if (array == NULL || array->credit < 0) {
        pass_on(host, job);
        return;
    }
    int64_t number = array->copies++;
    double start = kt_seconds();
    if (number < WARMING_COPIES) {
        share(host, job);
    } else if (number < WARMING_COPIES + TIMED_COPIES) {
        pass_on(host, job);
        array->hosts_seconds += (kt_seconds() - start) / TIMED_COPIES;
        array->credit = MOST_LOST_COPIES * array->hosts_seconds;
    } else {
        share(host, job);
        array->credit += array->hosts_seconds - (kt_seconds() - start);
    }
}

#define COPY(name, size)                                                                           \
    KETLA_API copy_routine name;                                                                   \
    void name(const int64_t *count, const void *source, const int64_t *source_step, void *target,  \
              const int64_t *target_step) {                                                        \
        static kt_entry entry = {NULL, #name, NULL};                                               \
        void *address = kt_find_host(&entry, __builtin_return_address(0)).address;                 \
        copy_routine *host = NULL;                                                                 \
        memcpy(&host, &address, sizeof host);                                                      \
        if (*count < SHORTEST_COPY) {                                                              \
            host(count, source, source_step, target, target_step);                                 \
        } else {                                                                                   \
            route(host, &(copy){size, *count, source, *source_step, target, *target_step});        \
        }                                                                                          \
    }

/* NumPy widens single precision first. */
COPY(scipy_dcopy_64_, sizeof(double))
COPY(scipy_zcopy_64_, 2 * sizeof(double))
