/* What the library offers to other languages: exported helpers and column-major tensors. */
#include <dlfcn.h>

#include "tests/tensor/operands.h"

static ketla_tensor *new_col_major(int64_t modes) {
    ketla_tensor *a = new_tensor(modes);
    *a = ketla_tensor_new_col_major(modes);
    return a;
}

/* Reads a tensor as Fortran would, without a look at its strides, and then checks those. */
static host_tensor read_col_major(const ketla_tensor *a) {
    int64_t reversed[KETLA_MAX_MODES];
    int32_t order[KETLA_MAX_MODES];
    int64_t entries = 1;
    for (int32_t i = 0; i < a->modes; i++) {
        order[i] = (int32_t)a->modes - 1 - i;
        reversed[i] = a->shape[order[i]];
        CHECK_EQUAL(a->strides[i], entries);
        entries *= a->shape[i];
    }
    ketla_tensor stored = *a;
    stored.shape = reversed;
    stored.strides = NULL;
    return permuted_tensor(fetch_tensor(&stored), order);
}

TEST(a_new_tensor_is_column_major_on_request) {
    const alphabet letters = {.extents = {['a'] = 2, ['b'] = 5, ['c'] = 3, ['d'] = 4}};
    for (setting at = {0}; each_type(&at);) {
        const host_tensor values[] = {sample_term(at.dtype, &letters, "abc"),
                                      sample_term(at.dtype, &letters, "cd")};
        const ketla_tensor *operands = tensor_inputs(scattered(at), 2, values);
        ketla_tensor *c = new_col_major(3);
        REQUIRE_OK(ketla_einsum(suite_context(), "abc,cd->bda", 2, operands, c, NULL, NULL));
        check_tensor(at.dtype, read_col_major(c), host_einsum("abc,cd->bda", values));

        ketla_tensor *q = new_col_major(3);
        ketla_tensor *r = new_col_major(2);
        REQUIRE_OK(ketla_tensor_qr(suite_context(), operands, KETLA_LABELS("abc"), q,
                                   KETLA_LABELS("abx"), r, KETLA_LABELS("xc"), NULL, NULL));
        const host_tensor factors[] = {read_col_major(q), read_col_major(r)};
        check_tensor(at.dtype, values[0], host_einsum("abx,xc->abc", factors));
    }
}

TEST(an_allocated_tensor_is_column_major_on_request) {
    setting at = plain_setting(KETLA_C64);
    host_tensor values = sample_tensor(at.dtype, SHAPE(2, 3, 4));
    ketla_tensor *a = new_tensor(0);
    REQUIRE_OK(ketla_tensor_alloc_col_major(suite_context(), at.dtype, 3, values.shape, a));
    REQUIRE_OK(ketla_tensor_permute(suite_context(), ketla_real(1), tensor_input(at, values), NULL,
                                    ketla_real(0), a));
    check_tensor(at.dtype, read_col_major(a), values);
}

TEST(only_a_new_output_takes_the_flag) {
    setting at = plain_setting(KETLA_F64);
    ketla_tensor a = *tensor_input(at, sample_tensor(at.dtype, SHAPE(2, 3)));
    a.flags |= KETLA_FLAG_COL_MAJOR;
    const ketla_tensor *inputs[] = {&a, new_col_major(2)};
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        CHECK_REFUSED(ketla_tensor_permute(suite_context(), ketla_real(1), inputs[i], NULL,
                                           ketla_real(0), new_tensor(2)),
                      i == 0 ? "flag" : "is new");
    }
}

TEST(a_helper_can_be_found_by_its_name) {
    ketla_matrix (*transpose)(ketla_matrix);
    *(void **)&transpose = dlsym(RTLD_DEFAULT, "ketla_transpose");
    if (transpose == NULL) {
        STOP("ketla_transpose is not exported");
    }
    ketla_matrix view = transpose(ketla_col_major(KETLA_F32, NULL, 2, 3));
    CHECK(view.rows == 3 && view.cols == 2 && view.row_stride == 2 && view.col_stride == 1);
}

TEST(a_struct_is_initialised_to_the_size_that_its_caller_knows) {
    const ketla_truncation expected = KETLA_TRUNCATION_INIT;
    ketla_truncation cut;
    memset(&cut, 0x55, sizeof cut);
    CHECK_EQUAL(ketla_struct_init(&cut, sizeof cut), KETLA_OK);
    assert_memory_equal(&cut, &expected, sizeof cut);
    cut.max_rank = cut.min_rank = 7;
    CHECK_EQUAL(ketla_struct_init(&cut, offsetof(ketla_truncation, min_rank)), KETLA_OK);
    CHECK(cut.size == 16 && cut.max_rank == 0 && cut.min_rank == 7);
    CHECK_EQUAL(ketla_struct_init(&cut, 7), KETLA_ERROR_ARGUMENT);
    CHECK_EQUAL(ketla_struct_init(NULL, sizeof cut), KETLA_ERROR_ARGUMENT);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_tensor_is_column_major_on_request),
        cmocka_unit_test(an_allocated_tensor_is_column_major_on_request),
        cmocka_unit_test(only_a_new_output_takes_the_flag),
        cmocka_unit_test(a_helper_can_be_found_by_its_name),
        cmocka_unit_test(a_struct_is_initialised_to_the_size_that_its_caller_knows),
    };
    return RUN_SUITE(argc, argv, tests);
}
