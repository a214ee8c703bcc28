/* Sparse input that is refused, by every operation, before anything reads through it. */
#include <stdio.h>

#include "tests/sparse/calls.h"

typedef enum flaw {
    FIRST_OFFSET_RAISED,
    FIRST_OFFSET_NEGATIVE,
    OFFSET_DECREASES,
    OFFSET_FAR_TOO_LARGE,
    LAST_OFFSET_SHORT,
    LAST_OFFSET_LONG,
    INDEX_AT_THE_EXTENT,
    INDEX_BELOW_THE_BASE,
    LARGEST_INDEX,
    LOWEST_INDEX,
    INDEX_RIGHT_IN_ITS_LOW_BITS,
    FLAW_COUNT
} flaw;

static int64_t bad_index(ketla_sparse a, flaw kind) {
    int64_t largest = a.index_bits == 32 ? INT32_MAX : INT64_MAX;
    switch (kind) {
    case INDEX_AT_THE_EXTENT:
        return a.cols + a.base;
    case INDEX_BELOW_THE_BASE:
        return a.base - 1;
    case LARGEST_INDEX:
        return largest;
    case LOWEST_INDEX:
        return -largest - 1;
    default:
        return (INT64_C(1) << a.index_bits / 2) + 1;
    }
}

/* For CSR, or COO with a flaw in an index. Gives the row that the message must name. */
static int64_t spoil(ketla_sparse a, flaw kind, int64_t row) {
    if (a.format == KETLA_COO) {
        store_integer(a.col_indices, a.index_bits, row, bad_index(a, kind));
        return stored_integer(a.row_indices, a.index_bits, row) - a.base;
    }
    int64_t start = stored_integer(a.offsets, a.offset_bits, row);
    switch (kind) {
    case FIRST_OFFSET_RAISED:
    case FIRST_OFFSET_NEGATIVE:
        store_integer(a.offsets, a.offset_bits, 0, a.base + (kind == FIRST_OFFSET_RAISED ? 1 : -1));
        return 0;
    case OFFSET_DECREASES:
        store_integer(a.offsets, a.offset_bits, row + 1, start - 1);
        return row;
    case OFFSET_FAR_TOO_LARGE:
        store_integer(a.offsets, a.offset_bits, row, INT32_MAX);
        return row;
    case LAST_OFFSET_SHORT:
    case LAST_OFFSET_LONG:
        store_integer(a.offsets, a.offset_bits, a.rows,
                      a.count + a.base + (kind == LAST_OFFSET_SHORT ? -1 : 1000000));
        return a.rows - 1;
    default:
        store_integer(a.col_indices, a.index_bits, start - a.base, bad_index(a, kind));
        return row;
    }
}

typedef struct flawed {
    const ketla_sparse *matrix;
    char place[32];
} flawed;

/* No row of `values` may be empty. */
static flawed flawed_input(sparse_form form, host_sparse values, flaw kind, int64_t line) {
    form.vouched = false;
    bool by_columns = form.format == KETLA_CSC;
    ketla_sparse a = encoded(form, values);
    line = spoil(by_columns ? ketla_sparse_transpose(a) : a, kind, line);
    flawed result = {.matrix = placed_input(form, a)};
    (void)snprintf(result.place, sizeof result.place, "%s %d", by_columns ? "column" : "row",
                   (int)line);
    return result;
}

static void check_place(ketla_status status, const char *place) {
    if (CHECK_ERROR(status, KETLA_ERROR_ARGUMENT, place)) {
        const char *found = strstr(ketla_error_message(suite_context()), place);
        CHECK_THAT(found != NULL && strspn(found + strlen(place), "0123456789") == 0,
                   "\"%s\" does not name %s", ketla_error_message(suite_context()), place);
    }
}

static flaw first_flaw(sparse_form form) {
    return form.format == KETLA_COO ? INDEX_AT_THE_EXTENT : FIRST_OFFSET_RAISED;
}

TEST(each_flaw_is_found_in_every_form_and_its_row_is_named) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse values = sample_dominant(form.dtype, CALL_ORDER, false);
        for (flaw kind = first_flaw(form); kind < FLAW_COUNT; kind++) {
            begin_case("flaw %d", (int)kind);
            flawed bad = flawed_input(form, values, kind, 1 + sample_below(CALL_ORDER - 2));
            ketla_sparse claimed = *bad.matrix;
            claimed.flags |= KETLA_FLAG_CANONICAL;
            check_place(ketla_sparse_check(suite_context(), &claimed), bad.place);
            end_case();
        }
    }
}

TEST(every_operation_refuses_each_flaw_in_each_input_and_then_works) {
    for (int round = 0; round < 6; round++) {
        sparse_form form = sample_form(KETLA_F32 + round % 4);
        form.format = KETLA_CSR + round % 3;
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            for (int i = 0; i < c.of->sparse_inputs; i++) {
                for (flaw kind = first_flaw(form); kind < FLAW_COUNT; kind++) {
                    begin_case("flaw %d in input %d, %s", (int)kind, i, format_name(form.format));
                    flawed bad = flawed_input(form, c.values[0], kind, 7);
                    sparse_call broken = c;
                    broken.inputs[i] = bad.matrix;
                    check_place(run_sparse_call(&broken), bad.place);
                    end_case();
                }
            }
            REQUIRE_OK(run_sparse_call(&c));
            check_sparse_call(&c);
        }
    }
}

TEST(the_first_of_many_flaws_in_a_large_matrix_is_named) {
    host_sparse values = sparse_identity(200000);
    const flaw kinds[] = {OFFSET_DECREASES, INDEX_AT_THE_EXTENT};
    sparse_form form = plain_form(KETLA_F32, KETLA_CSR);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        ketla_sparse a = encoded(form, values);
        for (int64_t row = 123456; row < 199000; row += 997) {
            spoil(a, kinds[i], row);
        }
        ketla_sparse placed = *placed_input(form, a);
        check_place(ketla_sparse_check(suite_context(), &placed), "row 123456");
    }
}

TEST(a_bad_index_after_empty_rows_is_given_its_own_row) {
    host_sparse values = sparse_empty(30, 5);
    sparse_append(&values, 2, 1, 1);
    sparse_append(&values, 21, 5, 1);
    for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format += 2) {
        ketla_sparse a = *sparse_input(plain_form(KETLA_F64, format), values);
        check_place(ketla_sparse_check(suite_context(), &a), "row 21");
    }
}

TEST(a_row_index_of_coo_out_of_range_is_refused) {
    for (int64_t row = -1; row <= 3; row += 4) {
        host_sparse values = sparse_identity(3);
        values.entries[1].row = row;
        ketla_sparse a = *sparse_input(plain_form(KETLA_F64, KETLA_COO), values);
        CHECK_ERROR(ketla_sparse_check(suite_context(), &a), KETLA_ERROR_ARGUMENT, "row");
    }
}

TEST(a_count_that_the_offsets_do_not_reach_or_pass_is_refused) {
    for (sparse_form form = {0}; each_format(&form);) {
        ketla_sparse a = *sparse_input(form, sparse_identity(6));
        ketla_sparse *c = new_output(KETLA_CSR);
        for (a.count = 0; a.count < 6 && form.format != KETLA_COO; a.count += 5) {
            CHECK_ERROR(ketla_sparse_convert(suite_context(), &a, c), KETLA_ERROR_ARGUMENT,
                        form.format == KETLA_CSR ? "row 5" : "column 5");
        }
        a = *sparse_input(form, sparse_identity(6));
        a.rows = a.cols = 0;
        CHECK_ERROR(ketla_sparse_convert(suite_context(), &a, c), KETLA_ERROR_ARGUMENT, "source");
    }
}

enum { BAD_DESCRIPTOR_COUNT = 15 };

/* For CSR. */
static ketla_sparse bad_descriptor(ketla_sparse a, int number) {
    ketla_sparse bad[BAD_DESCRIPTOR_COUNT];
    for (int i = 0; i < BAD_DESCRIPTOR_COUNT; i++) {
        bad[i] = a;
    }
    bad[0].format = 4;
    bad[1].dtype = 5;
    bad[2].rows = -1;
    bad[3].count = bad[3].capacity = -1;
    bad[4].offset_bits = 16;
    bad[5].index_bits = 8;
    bad[6].base = 2;
    bad[7].space = 2;
    bad[8].flags |= 1U << 20;
    bad[9].reserved[1] = 1;
    bad[10].values = NULL;
    bad[11].offsets = NULL;
    bad[12].col_indices = NULL;
    bad[13].values = (char *)a.values + 1;
    bad[14].col_indices = (char *)a.col_indices + 2;
    return bad[number];
}

TEST(every_operation_refuses_a_bad_or_null_descriptor) {
    for (sparse_call c = {0}; each_sparse_call(&c, plain_form(KETLA_F64, KETLA_CSR));) {
        for (int number = 0; number <= BAD_DESCRIPTOR_COUNT; number++) {
            begin_case("descriptor %d", number);
            bool is_null = number == BAD_DESCRIPTOR_COUNT;
            for (int i = 0; i < c.of->sparse_inputs + c.of->writes_sparse; i++) {
                bool is_output = i == c.of->sparse_inputs;
                ketla_sparse bad =
                    bad_descriptor(is_output ? *c.c : *c.inputs[i], number % BAD_DESCRIPTOR_COUNT);
                sparse_call broken = c;
                if (is_output) {
                    broken.c = is_null ? NULL : &bad;
                } else {
                    broken.inputs[i] = is_null ? NULL : &bad;
                }
                CHECK_EQUAL(run_sparse_call(&broken), KETLA_ERROR_ARGUMENT);
            }
            end_case();
        }
        CHECK_EQUAL(c.of->run(NULL, &c), KETLA_ERROR_ARGUMENT);
        REQUIRE_OK(run_sparse_call(&c));
    }
}

TEST(every_operation_refuses_an_input_that_is_still_new_or_in_the_wrong_space) {
    sparse_form form = plain_form(KETLA_F64, KETLA_CSR);
    form.space = KETLA_HOST;
    for (sparse_call c = {0}; each_sparse_call(&c, form);) {
        for (int i = 0; i < c.of->sparse_inputs; i++) {
            sparse_call broken = c;
            broken.inputs[i] = new_output(KETLA_CSR);
            CHECK_EQUAL(run_sparse_call(&broken), KETLA_ERROR_ARGUMENT);
            ketla_sparse misplaced = ketla_sparse_on_device(*c.inputs[i], 0);
            broken.inputs[i] = &misplaced;
            CHECK_ERROR(run_sparse_call(&broken), KETLA_ERROR_ARGUMENT, "device");
        }
    }
}

TEST(shapes_types_and_scalars_must_suit_the_operation) {
    ketla_context *context = suite_context();
    setting at = plain_setting(KETLA_F64);
    sparse_form form = plain_form(at.dtype, KETLA_CSR);
    const ketla_sparse *wide = sparse_input(form, sample_sparse(at.dtype, 3, 4, 5));
    const ketla_sparse *square = sparse_input(form, sparse_identity(3));
    const ketla_sparse *single = sparse_input(plain_form(KETLA_F32, KETLA_CSR), sparse_identity(3));
    const ketla_matrix *x = input(at, host_zeros(3, 2));
    const ketla_matrix *y = output(at, 3, 2);
    const ketla_matrix *narrow = output(with_type(at, KETLA_F32), 3, 2);
    const ketla_sparse_factors *factors = factored(square, KETLA_ALGORITHM_AUTO, NULL);
    ketla_sparse_factors *none = NULL;
    ketla_sparse *c = new_output(KETLA_CSR);
    ketla_scalar one = ketla_real(1);
    ketla_scalar unit = ketla_complex(0, 1);
    const ketla_status statuses[] = {
        ketla_sparse_add(context, one, wide, one, square, c),
        ketla_sparse_add(context, one, single, one, square, c),
        ketla_sparse_add(context, unit, square, one, square, c),
        ketla_sparse_add(context, one, square, unit, square, c),
        ketla_sparse_kron(context, single, square, c),
        ketla_sparse_to_dense(context, square, y),
        ketla_spgemm(context, wide, square, c, NULL, NULL),
        ketla_spgemm(context, single, square, c, NULL, NULL),
        ketla_spmm(context, one, wide, x, one, y, NULL),
        ketla_spmm(context, one, single, x, one, y, NULL),
        ketla_spmm(context, one, square, x, one, narrow, NULL),
        ketla_spmm(context, unit, square, x, one, y, NULL),
        ketla_spmm(context, one, square, y, one, y, NULL),
        ketla_spmv(context, one, square, x, one, y, NULL),
        ketla_sparse_factor(context, wide, &none, NULL, NULL),
        ketla_sparse_factor(context, square, NULL, NULL, NULL),
        ketla_sparse_solve(context, NULL, x, y, NULL, NULL),
        ketla_sparse_solve(context, factors, x, narrow, NULL, NULL),
        ketla_sparse_solve(context, factors, x, output(at, 3, 1), NULL, NULL)};
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        CHECK_THAT(statuses[i] == KETLA_ERROR_ARGUMENT, "call %d gives %s", i,
                   ketla_status_name(statuses[i]));
    }
}

TEST(an_algorithm_that_does_not_apply_is_refused) {
    const ketla_sparse *a = sparse_input(plain_form(KETLA_F64, KETLA_CSR), sparse_identity(3));
    for (ketla_algorithm algorithm = -1; algorithm <= KETLA_ALGORITHM_RAGGED + 1; algorithm++) {
        bool common = algorithm == KETLA_ALGORITHM_AUTO || algorithm == KETLA_ALGORITHM_VENDOR;
        if (!common && algorithm != KETLA_ALGORITHM_GUSTAVSON) {
            ketla_spgemm_options options = {sizeof options, .algorithm = algorithm};
            CHECK_ERROR(ketla_spgemm(suite_context(), a, a, new_output(KETLA_CSR), &options, NULL),
                        KETLA_ERROR_ARGUMENT, ketla_algorithm_name(algorithm));
        }
        if (!common && algorithm != KETLA_ALGORITHM_CHOLESKY && algorithm != KETLA_ALGORITHM_LU) {
            ketla_sparse_factor_options options = {sizeof options, .algorithm = algorithm};
            ketla_sparse_factors *factors = NULL;
            CHECK_ERROR(ketla_sparse_factor(suite_context(), a, &factors, &options, NULL),
                        KETLA_ERROR_ARGUMENT, ketla_algorithm_name(algorithm));
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_flaw_is_found_in_every_form_and_its_row_is_named),
        cmocka_unit_test(every_operation_refuses_each_flaw_in_each_input_and_then_works),
        cmocka_unit_test(the_first_of_many_flaws_in_a_large_matrix_is_named),
        cmocka_unit_test(a_bad_index_after_empty_rows_is_given_its_own_row),
        cmocka_unit_test(a_row_index_of_coo_out_of_range_is_refused),
        cmocka_unit_test(a_count_that_the_offsets_do_not_reach_or_pass_is_refused),
        cmocka_unit_test(every_operation_refuses_a_bad_or_null_descriptor),
        cmocka_unit_test(every_operation_refuses_an_input_that_is_still_new_or_in_the_wrong_space),
        cmocka_unit_test(shapes_types_and_scalars_must_suit_the_operation),
        cmocka_unit_test(an_algorithm_that_does_not_apply_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
