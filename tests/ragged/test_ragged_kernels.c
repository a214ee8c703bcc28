/* The kernels for small matrices, in a batch and alone, at sizes that suit compute-sanitizer's
 * racecheck. */
#include "tests/ragged/checked.h"

static void require_kernels(void) {
    if (suite_backend_is("minimal")) {
        skip_because("the %s backend has no kernels for small matrices", suite_backend());
    }
    prefer_ragged_kernels();
}

/* Returns how many blocks the strict backend's kernel took. */
static int64_t run_by(ketla_algorithm algorithm, batch *all) {
    all->options.algorithm = algorithm;
    make_outputs(all, NULL);
    device_costs before = costs_so_far();
    run_checked(all);
    CHECK(!all->report.fell_back);
    return costs_since(before).factored_blocks;
}

TEST(each_kernel_keeps_the_bounds_in_a_batch_and_agrees_with_the_vendor) {
    enum { COUNT = 4, LAST = COUNT - 1, INVERSE_GAP = 100 };
    const int64_t order = suite_backend_is("cpu") ? 7 : 17;
    const shape sizes[COUNT] = {{1, 1}, {5, 3}, {9, 14}, {19, order}};
    require_kernels();
    for (setting at = {0}; each_type(&at);) {
        for (batch_kind kind = QR; kind < KIND_COUNT; kind++) {
            begin_case("%s", kind_name(kind));
            host_matrix *blocks = sample_block_list(kind, at.dtype, COUNT, sizes);
            host_matrix values = graded_values(order, 0.2);
            blocks[1] = host_constant(blocks[1].rows, blocks[1].cols, 2);
            blocks[LAST] = kind == EIGH ? sample_with_eigenvalues(at.dtype, values)
                                        : sample_with_singular_values(at.dtype, 19, order, values);
            batch own = make_inputs(kind, at, COUNT, blocks, KETLA_LOWER);
            batch vendor = own;
            CHECK_EQUAL(run_by(KETLA_ALGORITHM_AUTO, &own), suite_backend_is("strict") ? COUNT : 0);
            CHECK_EQUAL(run_by(KETLA_ALGORITHM_VENDOR, &vendor), 0);
            host_matrix x = fetch_part(&own, LEFT, LAST);
            host_matrix y = fetch_part(&vendor, LEFT, LAST);
            check_close("left", x, y, INVERSE_GAP * residual_bound(at.dtype, 19));
            /* Two methods round differently, unless both work in a wider type. */
            CHECK(is_single(at.dtype) ||
                  memcmp(x.data, y.data, (size_t)(x.rows * x.cols) * sizeof *x.data) != 0);
            end_case();
        }
    }
}

static void check_choice(factors result) {
    CHECK_EQUAL(result.report.algorithm, KETLA_ALGORITHM_RAGGED);
}

TEST(auto_gives_them_a_single_small_matrix) {
    const ketla_truncation three = {sizeof three, .max_rank = 3};
    const request direct = {.direct = true};
    require_kernels();
    for (setting type = {0}; each_type(&type);) {
        setting at = mixed_setting(type.dtype);
        host_matrix a = sample_gaussian(at.dtype, type.step % 2 == 0 ? 6 : 11, 8);
        check_choice(checked_qr(at, a, direct));
        check_choice(checked_svd(at, a, direct));
        check_choice(checked_eigh(at, sample_hermitian(at.dtype, 7), direct));
        CHECK_EQUAL(checked_truncated_svd(at, a, three, direct).report.rank, 3);
    }
}

TEST(forced_on_what_they_cannot_do_they_fall_back) {
    setting at = plain_setting(KETLA_F64);
    const request full = {KETLA_ALGORITHM_RAGGED, .full = true};
    const request thin = {KETLA_ALGORITHM_RAGGED, .direct = true};
    require_kernels();
    check_choice(checked_qr(at, sample_gaussian(at.dtype, 7, 3), thin));
    CHECK(checked_qr(at, sample_gaussian(at.dtype, 7, 3), full).report.fell_back);
    CHECK(checked_svd(at, sample_gaussian(at.dtype, 7, 3), full).report.fell_back);
    CHECK(checked_qr(at, sample_gaussian(at.dtype, 5000, 2),
                     (request){.algorithm = KETLA_ALGORITHM_RAGGED})
              .report.fell_back);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_keeps_the_bounds_in_a_batch_and_agrees_with_the_vendor),
        cmocka_unit_test(auto_gives_them_a_single_small_matrix),
        cmocka_unit_test(forced_on_what_they_cannot_do_they_fall_back),
    };
    return RUN_SUITE(argc, argv, tests);
}
