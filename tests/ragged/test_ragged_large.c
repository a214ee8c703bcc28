/* A batch whose count times its largest block's size is far past 32 bits. */
#include "tests/ragged/batch.h"

enum { COUNT = 3000000, LARGE = COUNT / 2, LARGE_ORDER = 700 };

/* Block i is i I + ones. Its values are i, and once i plus its order. */
TEST(three_million_tiny_blocks_and_a_large_one_give_their_values) {
    ketla_matrix *a = case_allocate(COUNT, sizeof *a), *w = case_allocate(COUNT, sizeof *w);
    double *entries = case_allocate(4 * COUNT + LARGE_ORDER * LARGE_ORDER, sizeof *entries);
    double *values = case_allocate(2 * COUNT + LARGE_ORDER, sizeof *values);
    for (int64_t i = 0; i < COUNT; i++) {
        int64_t n = i == LARGE ? LARGE_ORDER : 2;
        a[i] = ketla_col_major(KETLA_F64, entries, n, n);
        w[i] = ketla_vector(KETLA_F64, values, n);
        for (int64_t k = 0; k < n * n; k++) {
            *entries++ = 1 + (k % (n + 1) == 0 ? (double)i : 0);
        }
        values += n;
    }
    for (int descending = 0; descending <= 1; descending++) {
        REQUIRE_OK(descending
                       ? ketla_ragged_svd(suite_context(), COUNT, a, NULL, w, NULL, NULL, NULL)
                       : ketla_ragged_eigh(suite_context(), COUNT, a, w, NULL, NULL, NULL));
        for (int64_t i = 0; i < COUNT; i++) {
            const double *found = w[i].data;
            int64_t n = w[i].rows;
            double error = fmax(fabs(found[descending ? n - 1 : 0] - (double)i),
                                fabs(found[descending ? 0 : n - 1] - (double)(i + n)));
            if (!CHECK_BOUND("a value's error", error,
                             value_bound(KETLA_F64, n) * (double)(i + n))) {
                break;
            }
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_million_tiny_blocks_and_a_large_one_give_their_values),
    };
    return RUN_SUITE(argc, argv, tests);
}
