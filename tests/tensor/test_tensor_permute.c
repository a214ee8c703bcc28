/* Dense tensors: their descriptors, allocation and permutation. */
#include "tests/support/faults.h"
#include "tests/tensor/operands.h"

static ketla_status copy(const ketla_tensor *a, const int32_t *order, ketla_tensor *b) {
    return ketla_tensor_permute(suite_context(), ketla_real(1), a, order, ketla_real(0), b);
}

static void check_copy(setting at, host_tensor a, const int32_t *order) {
    host_tensor expected = permuted_tensor(a, order);
    ketla_tensor *b = tensor_output(at, a.modes, expected.shape);
    REQUIRE_OK(copy(tensor_input(at, a), order, b));
    check_tensor(at.dtype, fetch_tensor(b), expected);
}

static void check_sum(setting at, ketla_scalar alpha, host_tensor a, const int32_t *order,
                      ketla_scalar beta) {
    host_tensor moved = permuted_tensor(a, order);
    host_tensor old = sample_tensor(at.dtype, a.modes, moved.shape);
    ketla_tensor *b = tensor_input_output(at, spoiled_if_unread(beta, old));
    REQUIRE_OK(ketla_tensor_permute(suite_context(), alpha,
                                    tensor_input(at, spoiled_if_unread(alpha, a)), order, beta, b));
    check_tensor(at.dtype, fetch_tensor(b), tensor_sum(alpha, moved, beta, old));
}

/* Of at most so many entries, so most of many modes have extent 1. */
static host_tensor sample_within(ketla_dtype dtype, int64_t modes, int64_t most) {
    int64_t shape[KETLA_MAX_MODES];
    const int32_t *order = sample_order(modes);
    for (int64_t i = 0; i < modes; i++) {
        shape[order[i]] = 1 + sample_below(smaller(most, 3 + 40 / (modes * modes)));
        most /= shape[order[i]];
    }
    host_tensor a = sample_tensor(dtype, modes, shape);
    return modes > 0 && sample_below(4) == 0 ? repeated_tensor(a, sample_below(modes)) : a;
}

TEST(any_number_of_modes_is_permuted_exactly) {
    for (setting at = {0}; each_type(&at);) {
        for (int modes = 0; modes <= KETLA_MAX_MODES; modes++) {
            begin_case("%d modes", modes);
            check_copy(scattered(at), sample_within(at.dtype, modes, 600), sample_order(modes));
            end_case();
        }
    }
}

TEST(factors_scale_both_operands_and_zero_leaves_one_unread) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 120; trial++) {
            begin_case("trial %d", trial);
            host_tensor a = sample_within(at.dtype, trial % 8, 5000);
            ketla_scalar alpha = sample_factor(at.dtype);
            ketla_scalar beta = sample_factor(at.dtype);
            check_sum(scattered(at), alpha, a, sample_order(a.modes), beta);
            end_case();
        }
    }
}

TEST(large_permutations_are_exact) {
    static const struct {
        int64_t modes, shape[17];
        int32_t order[17];
    } cases[] = {
        {2, {259, 257}, {1, 0}},
        {2, {22003, 3}, {1, 0}},
        {3, {37, 41, 45}, {2, 0, 1}},
        {3, {113, 197, 3}, {1, 0, 2}},
        {4, {11, 13, 7, 67}, {2, 1, 0, 3}},
        {6, {5, 7, 3, 11, 9, 7}, {4, 2, 5, 0, 3, 1}},
        {17,
         {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2},
         {16, 3, 9, 0, 14, 7, 12, 1, 5, 15, 10, 2, 8, 13, 4, 11, 6}},
    };
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            begin_case("case %d", i);
            host_tensor a = sample_tensor(at.dtype, cases[i].modes, cases[i].shape);
            check_copy(at, a, cases[i].order);
            if ((i + at.step) % 2 == 0) {
                check_copy(scattered(at), i == 2 ? repeated_tensor(a, 1) : a, cases[i].order);
            } else {
                ketla_scalar alpha = ketla_complex(-2, ketla_dtype_is_complex(at.dtype));
                check_sum(i % 3 == 0 ? at : scattered(at), alpha, a, cases[i].order,
                          ketla_real(i % 4));
            }
            end_case();
        }
    }
}

TEST(a_copy_keeps_infinities_and_their_other_parts) {
    for (setting at = {0}; each_type(&at);) {
        host_tensor a = sample_tensor(at.dtype, SHAPE(70, 50));
        a.values.data[7] = complex_of(INFINITY, 1);
        a.values.data[99] = complex_of(2, -INFINITY);
        a.values = host_rounded(a.values, at.dtype);
        check_copy(at, a, (const int32_t[]){1, 0});
        check_copy(scattered(at), a, (const int32_t[]){1, 0});
    }
}

TEST(a_new_output_gets_the_shape_and_counts_as_zero) {
    for (setting at = {0}; each_type(&at);) {
        for (int modes = 0; modes < 5; modes++) {
            host_tensor a = sample_within(at.dtype, modes, 500);
            const int32_t *order = sample_order(modes);
            ketla_tensor *b = new_tensor(modes);
            REQUIRE_OK(ketla_tensor_permute(suite_context(), ketla_real(1),
                                            tensor_input(scattered(at), a), order, ketla_real(3),
                                            b));
            CHECK(b->dtype == at.dtype && b->strides == NULL);
            check_tensor(at.dtype, fetch_tensor(b), permuted_tensor(a, order));
        }
    }
}

TEST(empty_tensors_need_no_data) {
    for (setting at = {0}; each_type(&at);) {
        host_tensor a = sample_tensor(at.dtype, SHAPE(3, 0, 2));
        check_copy(scattered(at), a, (const int32_t[]){2, 0, 1});
        ketla_tensor none = ketla_tensor_view(at.dtype, NULL, a.modes, a.shape, NULL);
        ketla_tensor *b = new_tensor(3);
        REQUIRE_OK(copy(&none, NULL, b));
        check_tensor(at.dtype, fetch_tensor(b), a);
    }
}

TEST(an_allocated_tensor_owns_its_shape_and_only_it_can_be_freed) {
    int64_t shape[] = {2, 3, 4};
    ketla_tensor *a = new_tensor(0);
    REQUIRE_OK(ketla_tensor_alloc(suite_context(), KETLA_C64, 3, shape, a));
    shape[1] = -1;
    CHECK(a->shape[1] == 3 && a->space == suite_space());
    ketla_matrix matrix = ketla_tensor_as_matrix(*a, 2);
    CHECK(matrix.rows == 6 && matrix.cols == 4 && matrix.row_stride == 4);
    ketla_tensor view = ketla_tensor_conjugate(*a);
    CHECK_REFUSED(ketla_tensor_free(suite_context(), &view), "tensor");
    REQUIRE_OK(ketla_tensor_free(suite_context(), a));
    CHECK(a->data == NULL && a->flags == 0);
    CHECK_REFUSED(ketla_tensor_alloc(suite_context(), KETLA_C64, 3, shape, &view), "mode 1");
    CHECK(view.data == NULL && view.flags == 0);
    CHECK_ERROR(ketla_tensor_alloc(suite_context(), KETLA_F32, SHAPE(1LL << 40, 1LL << 40), a),
                KETLA_ERROR_OVERFLOW, "too large");
}

TEST(bad_descriptors_and_orders_are_refused) {
    setting at = plain_setting(KETLA_F64);
    const ketla_tensor *a = tensor_input(at, sample_tensor(at.dtype, SHAPE(2, 3)));
    ketla_tensor *b = new_tensor(2);
    CHECK_REFUSED(copy(a, (const int32_t[]){1, 1}, b), "order[1]");
    CHECK_REFUSED(copy(a, (const int32_t[]){2, 0}, b), "order[0]");
    CHECK_REFUSED(copy(a, (const int32_t[]){0, -1}, b), "order[1]");
    CHECK_REFUSED(copy(NULL, NULL, b), "a ");
    CHECK_REFUSED(copy(a, NULL, NULL), "b ");
    CHECK_REFUSED(copy(new_tensor(2), NULL, b), "a is new");
    CHECK_REFUSED(copy(a, NULL, new_tensor(3)), "b has 3 modes");
    CHECK_REFUSED(copy(a, NULL, tensor_output(at, SHAPE(2, 4))), "mode 1 of b");
    CHECK_REFUSED(copy(a, NULL, tensor_output(with_type(at, KETLA_F32), SHAPE(2, 3))), "f32");
    CHECK_REFUSED(
        ketla_tensor_permute(suite_context(), ketla_complex(0, 1), a, NULL, ketla_real(0), b),
        "alpha");
    ketla_tensor bad = ketla_tensor_over(ketla_tensor_values(*a), SHAPE(7));
    CHECK_REFUSED(copy(&bad, NULL, b), "-1 modes");
    bad = outline(SHAPE(2, 3));
    CHECK_REFUSED(copy(&bad, NULL, b), "null");
    bad = *a;
    bad.strides = (const int64_t[]){INT64_MIN, 1};
    CHECK_ERROR(copy(&bad, NULL, b), KETLA_ERROR_OVERFLOW, "strides");
    CHECK_EQUAL(b->flags, KETLA_FLAG_NEW);
}

TEST(overlaps_are_refused_and_interleaving_is_not) {
    setting at = plain_setting(KETLA_F32);
    host_tensor values = sample_tensor(at.dtype, SHAPE(3, 3, 2));
    ketla_tensor *whole = tensor_input_output(at, values);
    ketla_tensor even = *whole;
    even.modes = 2;
    even.strides = (const int64_t[]){6, 2};
    ketla_tensor other = even;
    CHECK_REFUSED(copy(whole, NULL, whole), "b overlaps a");
    other.data = (float *)even.data + 1;
    other.strides = (const int64_t[]){3, 1};
    CHECK_REFUSED(copy(&even, NULL, &other), "b overlaps a");
    other.strides = (const int64_t[]){4, 2};
    CHECK_REFUSED(copy(&even, NULL, &other), "b overlaps itself");
    other.strides = even.strides;
    REQUIRE_OK(copy(&even, NULL, &other));
    check_tensor(at.dtype, fetch_tensor(whole), repeated_tensor(values, 2));
}

TEST(each_allocation_may_fail_without_a_leak) {
    setting at = {.dtype = KETLA_C64, .space = KETLA_HOST};
    host_tensor a = sample_tensor(at.dtype, SHAPE(4, 3, 5));
    const int32_t order[] = {2, 0, 1};
    for (fault f = {0}; each_fault(&f);) {
        ketla_tensor *b = new_tensor(3);
        arm_fault(&f);
        if (survives(&f, copy(tensor_input(scattered(at), a), order, b))) {
            check_tensor(at.dtype, fetch_tensor(b), permuted_tensor(a, order));
        } else {
            CHECK_EQUAL(b->flags, KETLA_FLAG_NEW);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_modes_is_permuted_exactly),
        cmocka_unit_test(factors_scale_both_operands_and_zero_leaves_one_unread),
        cmocka_unit_test(large_permutations_are_exact),
        cmocka_unit_test(a_copy_keeps_infinities_and_their_other_parts),
        cmocka_unit_test(a_new_output_gets_the_shape_and_counts_as_zero),
        cmocka_unit_test(empty_tensors_need_no_data),
        cmocka_unit_test(an_allocated_tensor_owns_its_shape_and_only_it_can_be_freed),
        cmocka_unit_test(bad_descriptors_and_orders_are_refused),
        cmocka_unit_test(overlaps_are_refused_and_interleaving_is_not),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
