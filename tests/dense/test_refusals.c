/* Every operation refuses bad operands with a message that names the cause. The operands check for
 * themselves that the inputs stay intact. */
#include <stdio.h>

#include "tests/dense/calls.h"

enum { TEXT_SIZE = 96 };

/* Runs the call with one operand replaced. The message must name it, and go on with that text. */
static void check_refusal(const call *sound, int index, const ketla_matrix *replacement,
                          ketla_status status, const char *after_name) {
    char text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, " %s %s", sound->of->parameters[index].name, after_name);
    call broken = *sound;
    broken.operands[index] = replacement;
    CHECK_ERROR(run_call(&broken), status, text);
    (void)snprintf(text, sizeof text, "ketla_%s: ", sound->of->name);
    CHECK(strstr(ketla_error_message(suite_context()), text) != NULL);
}

static bool is_written(const call *c, int index) {
    return c->of->parameters[index].role == UPDATED || c->of->parameters[index].role == RESULT;
}

TEST(a_null_context_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_F64), 0.1);) {
        CHECK_EQUAL(c.of->run(NULL, &c), KETLA_ERROR_ARGUMENT);
        CHECK(strstr(ketla_error_message(NULL), c.of->name) != NULL);
        CHECK(strstr(ketla_error_message(NULL), "context is null") != NULL);
    }
}

TEST(a_null_input_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_F64), 0.1);) {
        for (int i = 0; i < c.operand_count; i++) {
            bool optional_output = c.of->options_size > 0 && is_written(&c, i);
            bool optional_vector = c.of->parameters[i].cols == 1;
            if (!optional_output && !optional_vector) {
                check_refusal(&c, i, NULL, KETLA_ERROR_ARGUMENT, "is null");
            }
        }
    }
}

static void check_broken_descriptors(const call *c, int index) {
    enum { FAULT_COUNT = 10 };
    ketla_matrix broken[FAULT_COUNT];
    for (int i = 0; i < FAULT_COUNT; i++) {
        broken[i] = *c->operands[index];
    }
    broken[0].dtype = 9;
    broken[1].rows = -2;
    broken[2] = ketla_block(broken[2], 1, 0, broken[2].rows, 1);
    broken[3].flags = 64;
    broken[4].reserved[1] = 1;
    broken[5].space = 7;
    broken[6].data = NULL;
    broken[7].data = (char *)broken[7].data + 2;
    broken[8].row_stride = INT64_MAX / 2;
    broken[9].rows = broken[9].cols = INT64_MAX / 2;
    const char *const causes[FAULT_COUNT] = {"has the unknown element type",
                                             "is -2 x",
                                             "is -1 x -1",
                                             "has unknown flags",
                                             "has unknown flags, or reserved",
                                             "has the unknown memory space",
                                             "is",
                                             "has data that is not aligned",
                                             "has strides so large",
                                             "is 4611686018427387903 x"};
    for (int i = 0; i < FAULT_COUNT; i++) {
        check_refusal(c, index, &broken[i], i < 8 ? KETLA_ERROR_ARGUMENT : KETLA_ERROR_OVERFLOW,
                      causes[i]);
    }
}

TEST(a_broken_descriptor_is_refused_and_the_context_stays_usable) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_C64), 0.1);) {
        for (int i = 0; i < c.operand_count; i++) {
            check_broken_descriptors(&c, i);
        }
        REQUIRE_OK(run_call(&c));
    }
}

TEST(an_operand_in_the_wrong_memory_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_F32), 0.1);) {
        for (int i = 0; i < c.operand_count; i++) {
            ketla_matrix elsewhere = ketla_on_device(*c.operands[i], 5);
            check_refusal(&c, i, &elsewhere, KETLA_ERROR_ARGUMENT,
                          suite_space() == KETLA_HOST ? "is in device memory" : "is on device 5");
            if (suite_backend_is("strict")) {
                elsewhere = *c.operands[i];
                elsewhere.space = KETLA_HOST;
                check_refusal(&c, i, &elsewhere, KETLA_ERROR_ARGUMENT, "is described as host");
            }
        }
    }
}

TEST(an_operand_of_the_wrong_shape_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_F64), 0.1);) {
        for (int i = 0; i < 2 * c.operand_count && c.operand_count > 1; i++) {
            /* Without vectors, only the smaller extent of a is bound to anything. */
            bool is_free = c.operand_count == 2 && c.operands[1]->cols == 1 && i == 1;
            const ketla_matrix *sound = c.operands[i / 2];
            ketla_matrix cut =
                ketla_block(*sound, 0, 0, sound->rows - (i % 2 == 0), sound->cols - (i % 2 == 1));
            call broken = c;
            broken.operands[i / 2] = &cut;
            begin_case("%s short of a %s", c.of->parameters[i / 2].name, i % 2 ? "column" : "row");
            if (!is_free) {
                CHECK_ERROR(run_call(&broken), KETLA_ERROR_ARGUMENT, "must");
            }
            end_case();
        }
    }
}

TEST(an_operand_of_the_wrong_type_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_C128), 0.1);) {
        for (int i = 0; i < c.operand_count && c.operand_count > 1; i++) {
            ketla_matrix narrow = *c.operands[i];
            narrow.dtype = KETLA_F32;
            call broken = c;
            broken.operands[i] = &narrow;
            bool converts = strcmp(c.of->parameters[i].name, "source") == 0;
            /* eig takes a real matrix, and then objects to the precision of its outputs. */
            bool sets_precision = i == 0 && strcmp(c.of->name, "eig") == 0;
            if (!converts) {
                CHECK_ERROR(run_call(&broken), KETLA_ERROR_ARGUMENT,
                            sets_precision ? "c64" : "f32");
            }
        }
    }
}

TEST(an_output_that_overlaps_any_operand_is_refused) {
    for (call c = {0}; each_call(&c, plain_setting(KETLA_C128), 0.1);) {
        for (int i = 0; i < c.operand_count * c.operand_count; i++) {
            int written = i / c.operand_count;
            int other = i % c.operand_count;
            if (!is_written(&c, written)) {
                continue;
            }
            ketla_matrix moved = *c.operands[written];
            if (other == written) {
                moved.row_stride = 0;
                check_refusal(&c, written, &moved, KETLA_ERROR_ARGUMENT, "overlaps itself");
                continue;
            }
            moved.data = ketla_block(*c.operands[other], 1, 0, 1, 1).data;
            call broken = c;
            broken.operands[written] = &moved;
            CHECK_ERROR(run_call(&broken), KETLA_ERROR_ARGUMENT, "overlaps");
        }
    }
}

TEST(an_algorithm_that_does_not_apply_is_refused) {
    for (call c = {0}; each_factorisation(&c, plain_setting(KETLA_F64), 0.1);) {
        for (int algorithm = -1;
             algorithm <= KETLA_ALGORITHM_ONE_STAGE + 1 && c.of->algorithms != 0; algorithm++) {
            c.options.head.algorithm = algorithm;
            if (algorithm < 0 || (c.of->algorithms >> algorithm & 1U) == 0) {
                CHECK_ERROR(run_call(&c), KETLA_ERROR_ARGUMENT, ketla_algorithm_name(algorithm));
            }
        }
    }
}

TEST(nan_and_inf_are_refused_by_every_factorisation) {
    const double complex spoilers[] = {NAN, INFINITY, -INFINITY, complex_of(1, NAN),
                                       complex_of(1, INFINITY)};
    for (setting at = {0}; each_type(&at);) {
        at.mixed = true;
        int count = ketla_dtype_is_complex(at.dtype) ? COUNT_OF(spoilers) : 3;
        for (call c = {0}; each_factorisation(&c, at, 0.1);) {
            for (int i = 0; !is_written(&c, i / count); i++) {
                host_matrix values = fetch(c.operands[i / count]);
                AT(values, values.rows - 1, i % count) = spoilers[i % count];
                check_refusal(&c, i / count, input(at, values), KETLA_ERROR_NONFINITE,
                              "has a non-finite entry");
            }
        }
    }
}

TEST(one_inf_among_ones_is_refused_at_once) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix ones = host_constant(3, 3, 1);
        AT(ones, 0, 0) = INFINITY;
        const ketla_matrix *a = input(at, ones);
        double norm = 0;
        CHECK_ERROR(ketla_svd(suite_context(), a, output(at, 3, 3),
                              output(with_real_type(at), 3, 1), output(at, 3, 3), NULL, NULL),
                    KETLA_ERROR_NONFINITE, "Inf");
        CHECK_ERROR(ketla_norm(suite_context(), KETLA_NORM_TWO, a, &norm), KETLA_ERROR_NONFINITE,
                    "Inf");
    }
}

TEST(values_too_large_for_the_type_are_an_error) {
    for (setting at = {0}; each_type(&at);) {
        const ketla_matrix *a = input(at, host_constant(8, 8, 128 * huge_scale(at.dtype)));
        const ketla_matrix *values = output(with_real_type(at), 8, 1);
        CHECK_ERROR(ketla_svd(suite_context(), a, NULL, values, NULL, NULL, NULL),
                    KETLA_ERROR_OVERFLOW, "overflow");
        CHECK_ERROR(ketla_eigh(suite_context(), a, values, NULL, NULL, NULL), KETLA_ERROR_OVERFLOW,
                    "overflow");
        CHECK_ERROR(ketla_qr(suite_context(), a, NULL, output(at, 8, 8), NULL, NULL),
                    KETLA_ERROR_OVERFLOW, "overflow");
    }
}

TEST(a_scratch_limit_that_is_too_low_is_an_error) {
    ketla_context_options options = {sizeof options, .scratch_limit = 256};
    use_context(NULL, &options);
    setting at = {.dtype = KETLA_F64, .layout = SLICED, .space = suite_space()};
    for (call c = {0}; each_factorisation(&c, at, 0.1);) {
        CHECK_ERROR(run_call(&c), KETLA_ERROR_MEMORY, "scratch_limit");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_null_context_is_refused),
        cmocka_unit_test(a_null_input_is_refused),
        cmocka_unit_test(a_broken_descriptor_is_refused_and_the_context_stays_usable),
        cmocka_unit_test(an_operand_in_the_wrong_memory_is_refused),
        cmocka_unit_test(an_operand_of_the_wrong_shape_is_refused),
        cmocka_unit_test(an_operand_of_the_wrong_type_is_refused),
        cmocka_unit_test(an_output_that_overlaps_any_operand_is_refused),
        cmocka_unit_test(an_algorithm_that_does_not_apply_is_refused),
        cmocka_unit_test(nan_and_inf_are_refused_by_every_factorisation),
        cmocka_unit_test(one_inf_among_ones_is_refused_at_once),
        cmocka_unit_test(values_too_large_for_the_type_are_an_error),
        cmocka_unit_test(a_scratch_limit_that_is_too_low_is_an_error),
    };
    return RUN_SUITE(argc, argv, tests);
}
