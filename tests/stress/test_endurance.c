/* A long run of mixed calls holds no more memory at its end than after its start. */
#include <malloc.h>

#ifdef KETLA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "tests/dense/calls.h"
#include "tests/sparse/calls.h"
#include "tests/stress/mixed.h"

enum { CALLS = 100000, REPEATS = 25, ROUNDS_OF_A_CYCLE = 4 };

/* Sizes are rounded differently as the heap changes. One malloc() that any of the calls leaked
 * would add up to more. */
enum { HOST_SLACK = 8 << 10 };

static int64_t host_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* In bytes, or in the strict backend's blocks. The CPU's is part of the host's. */
static int64_t device_use(void) {
#ifdef KETLA_HAVE_CUDA
    if (suite_backend_is("cuda")) {
        size_t free_bytes = 0, total = 0;
        REQUIRE_OK(ketla_context_wait(suite_context()));
        CHECK_EQUAL(cudaMemGetInfo(&free_bytes, &total), cudaSuccess);
        return (int64_t)(total - free_bytes);
    }
#endif
    return suite_backend_is("strict") ? control_strict()->counts.live_allocations : 0;
}

/* Gives the number of calls. Every cycle is the same. */
static int64_t run_cycle(int repeats) {
    int64_t calls = 0;
    seed_samples(1);
    for (int round = 0; round < ROUNDS_OF_A_CYCLE; round++) {
        setting at = sample_setting(KETLA_F32 + round);
        begin_case("%s", ketla_dtype_name(at.dtype));
        const mixed_operands *operands = make_mixed_operands(at.dtype);
        const ketla_matrix *zero = input(at, host_zeros(3, 3)), *factor = output(at, 3, 3);
        for (call c = {0}; each_call(&c, at, 1e-3);) {
            for (int i = 0; i < repeats; i++, calls++) {
                REQUIRE_OK(run_call(&c));
                const mixed_call *mixed = &mixed_calls[(c.step + i) % mixed_call_count];
                /* A long call waits for a device hundreds of times. */
                if (mixed->fault_step == 1 || suite_space() == KETLA_HOST || i % 4 == 0) {
                    REQUIRE_OK(mixed->run(suite_context(), operands));
                    calls++;
                }
            }
        }
        for (sparse_call c = {0}; each_sparse_call(&c, sample_form(at.dtype));) {
            for (int i = 0; i < repeats; i++, calls += 2) {
                REQUIRE_OK(run_sparse_call(&c));
                CHECK_ERROR(ketla_cholesky(suite_context(), zero, factor, NULL, NULL),
                            KETLA_ERROR_NOT_DEFINITE, "order 1");
            }
        }
        end_case();
    }
    return calls;
}

TEST(a_hundred_thousand_mixed_calls_leave_memory_flat) {
#ifdef __SANITIZE_ADDRESS__
    skip_because("AddressSanitizer's allocator does not count its bytes for mallinfo2()");
#endif
    run_cycle(REPEATS);
    int64_t device_before = device_use();
    int64_t host_before = host_bytes();
    int64_t calls = 0;
    while (calls < CALLS) {
        calls += run_cycle(REPEATS);
    }
    int64_t host_growth = host_bytes() - host_before;
    int64_t device_growth = device_use() - device_before;
    print_message("after %d calls, the host's use grew by %d and the device's by %d\n", (int)calls,
                  (int)host_growth, (int)device_growth);
    CHECK(host_before > 0);
    CHECK_BOUND("the growth of the host's heap", (double)host_growth, HOST_SLACK);
    CHECK_BOUND("the growth of the device's use", (double)device_growth, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_thousand_mixed_calls_leave_memory_flat),
    };
    return RUN_SUITE(argc, argv, tests);
}
