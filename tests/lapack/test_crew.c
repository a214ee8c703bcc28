/* The threads of libketla_lapack that share NumPy's copies and bring in the pages of outputs. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lapack/mock_copies.h"
#include "tests/lapack/requests.h"

/* The rows are a prime number, so that no crew has equal parts. */
enum { ROWS = 1031, COLS = 70 };

static void require_two_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2) {
        skip_because("a crew needs two cores");
    }
}

/* A query for a thin SVD, and row-major memory with numbered entries and one spare column. */
typedef struct transposition {
    request query;
    int64_t parts;
    double *outside, *back;
} transposition;

static transposition transposition_of(ketla_dtype dtype) {
    transposition t = {{"gesdd", "S", 64, blank_array(dtype, ROWS, COLS),
                        .u = blank_array(dtype, ROWS, COLS), .vt = blank_array(dtype, COLS, COLS)},
                       .parts = ketla_dtype_is_complex(dtype) ? 2 : 1};
    prepare(&t.query);
    memset(t.query.lwork, 0xff, sizeof(int64_t));
    int64_t count = t.parts * ROWS * (COLS + 1);
    t.outside = case_allocate(count, sizeof(double));
    t.back = case_allocate(count, sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        t.outside[i] = (double)(i + 1);
    }
    return t;
}

static void copy(int64_t parts, int64_t count, const double *source, int64_t source_step,
                 double *target, int64_t target_step) {
    (parts == 1 ? scipy_dcopy_64_ : scipy_zcopy_64_)(&count, source, &source_step, target,
                                                     &target_step);
}

/* Copies each column into the array and out again. Returns the number of entries that were wrong
 * just after their copy, or that were written in the spare column. */
static int64_t transpose_twice(const transposition *t, array inside) {
    int64_t wrong = 0, parts = t->parts, step = COLS + 1;
    memset(t->back, 0, (size_t)(parts * ROWS * step) * sizeof(double));
    for (int64_t j = 0; j < COLS; j++) {
        double *column = (double *)inside.data + j * inside.stride * parts;
        copy(parts, ROWS, t->outside + j * parts, step, column, 1);
        copy(parts, ROWS, column, 1, t->back + j * parts, step);
        for (int64_t i = ROWS * parts - 1; i >= 0; i--) {
            int64_t at = (i / parts * step + j) * parts + i % parts;
            wrong += t->back[at] != t->outside[at] || column[i] != t->outside[at];
            wrong += t->back[at + parts] != 0;
        }
    }
    return wrong;
}

TEST(the_crew_shares_the_copies_of_a_calls_arrays_and_of_no_others) {
    require_two_cores();
    for (int i = 0; i < 2 * 3; i++) {
        transposition t = transposition_of(i < 3 ? KETLA_F64 : KETLA_C128);
        array arrays[] = {t.query.a, t.query.u, blank_array(t.query.a.dtype, ROWS, COLS)};
        CHECK_EQUAL(send_request(&t.query), 0);
        int64_t before = mock_copy_count();
        CHECK_EQUAL(transpose_twice(&t, arrays[i % 3]), 0);
        CHECK_EQUAL(mock_copy_count() - before == 2 * (int64_t)COLS, i % 3 == 2);
        read_array(arrays[i % 3], ROWS, COLS);
    }
}

TEST(the_host_gets_copies_that_are_short_contiguous_reversed_repeating_or_overlapping) {
    transposition t = transposition_of(KETLA_F64);
    double *a = t.query.a.data;
    const struct {
        int64_t count, step;
        const double *source;
    } copies[] = {{9, 2, t.outside},    {0, 2, t.outside},     {-1, 2, t.outside},
                  {ROWS, 1, t.outside}, {ROWS, -2, t.outside}, {ROWS, 0, t.outside},
                  {ROWS, 2, a + 1}};
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) {
        CHECK_EQUAL(send_request(&t.query), 0);
        int64_t before = mock_copy_count();
        copy(1, copies[i].count, copies[i].source, copies[i].step, a, 1);
        CHECK_EQUAL(mock_copy_count() - before, 1);
    }
}

static void *transpose_often(void *data) {
    const transposition *t = data;
    intptr_t wrong = 0;
    for (int i = 0; i < 10; i++) {
        wrong += (send_request(&t->query) != 0) + transpose_twice(t, t->query.a);
    }
    return (void *)wrong;
}

static pthread_barrier_t forking;

/* No thread begins or ends during a fork, since a sanitizer's locks would stay taken in the child.
 */
static void *transpose_amid_forks(void *data) {
    pthread_barrier_wait(&forking);
    void *wrong = transpose_often(data);
    pthread_barrier_wait(&forking);
    return wrong;
}

TEST(threads_and_children_that_want_the_crew_at_once_all_get_their_own_copies) {
    enum { THREADS = 3, FORKS = 3 };
    transposition own = transposition_of(KETLA_F64), others[THREADS];
    pthread_t threads[THREADS];
    CHECK(transpose_often(&own) == NULL);
    pthread_barrier_init(&forking, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        others[i] = transposition_of(i == 0 ? KETLA_C128 : KETLA_F64);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, transpose_amid_forks, &others[i]), 0);
    }
    pthread_barrier_wait(&forking);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(transpose_often(&own) != NULL);
        }
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    pthread_barrier_wait(&forking);
    for (int i = 0; i < THREADS; i++) {
        void *wrong = NULL;
        pthread_join(threads[i], &wrong);
        CHECK(wrong == NULL);
    }
    pthread_barrier_destroy(&forking);
}

static int64_t resident_pages(char *memory, int64_t bytes) {
    int64_t pages = bytes / sysconf(_SC_PAGESIZE), count = 0;
    unsigned char *flags = case_allocate(pages, 1);
    CHECK_EQUAL(mincore(memory, (size_t)bytes, flags), 0);
    for (int64_t i = 0; i < pages; i++) {
        count += flags[i] & 1;
    }
    return count;
}

/* Ketla declines NaN and the mock writes nothing, so only the crew touches U. */
TEST(the_crew_brings_in_the_pages_of_an_output_and_changes_no_byte) {
    enum { ORDER = 512, BYTES = ORDER * ORDER * 8, ROOM = 4 * BYTES, POPULATE_WRITE = 23 };
    require_two_cores();
    for (int i = 0; i < 3; i++) {
        char *memory = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        (void)madvise(memory, ROOM, MADV_NOHUGEPAGE);
        if (madvise(memory, 1, POPULATE_WRITE) != 0) {
            skip_because("this kernel cannot populate pages");
        }
        memory[0] = 7;
        /* The second U is a block of a taller array, and the third is not wanted. */
        request call = {"gesvd", i < 2 ? "AN" : "NN", 32, blank_array(KETLA_F64, ORDER, 2),
                        .u = {KETLA_F64, ORDER, ORDER, i == 1 ? 4 * ORDER : ORDER, memory}};
        prepare(&call);
        CHECK_EQUAL(send_request(&call), 32);
        CHECK_EQUAL(resident_pages(memory, ROOM), i == 0 ? BYTES / sysconf(_SC_PAGESIZE) : 1);
        CHECK(memory[0] == 7);
        munmap(memory, ROOM);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crew_shares_the_copies_of_a_calls_arrays_and_of_no_others),
        cmocka_unit_test(
            the_host_gets_copies_that_are_short_contiguous_reversed_repeating_or_overlapping),
        cmocka_unit_test(threads_and_children_that_want_the_crew_at_once_all_get_their_own_copies),
        cmocka_unit_test(the_crew_brings_in_the_pages_of_an_output_and_changes_no_byte)};
    take_all_calls(argc, argv);
    setenv("OMP_NUM_THREADS", "4", 1);
    return RUN_SUITE(argc, argv, tests);
}
