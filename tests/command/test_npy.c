/* NumPy's files. Items are spelled in bytes, so that no test depends on the machine's order. */
#include <stdio.h>
#include <unistd.h>

#include "tests/command/files.h"

#define HEADER(type, order, shape)                                                                 \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }"

static const char *put_scalar(char order, const char *code, const char *bytes, int size) {
    char dictionary[80];
    (void)snprintf(dictionary, sizeof dictionary, HEADER("%c%s", "False", "()"), order, code);
    return put_npy("a.npy", 1, dictionary, bytes, (size_t)size);
}

TEST(every_type_loads_in_either_byte_order) {
    static const struct {
        const char *code, *big_endian;
        int size;
        ketla_dtype dtype;
        double value[2];
    } cases[] = {
        {"f2", "\xBE\0", 2, KETLA_F32, {-1.5}},
        {"f2", "\0\1", 2, KETLA_F32, {0x1p-24}},
        {"f4", "\xBF\xC0\0\0", 4, KETLA_F32, {-1.5}},
        {"f8", "\xBF\xF8\0\0\0\0\0\0", 8, KETLA_F64, {-1.5}},
        {"c8", "\xBF\xC0\0\0\x40\0\0\0", 8, KETLA_C64, {-1.5, 2}},
        {"c16", "\xBF\xF8\0\0\0\0\0\0\x40\0\0\0\0\0\0\0", 16, KETLA_C128, {-1.5, 2}},
        {"b1", "\1", 1, KETLA_F64, {1}},
        {"i1", "\xFE", 1, KETLA_F64, {-2}},
        {"u1", "\xFE", 1, KETLA_F64, {254}},
        {"i2", "\xFF\xFE", 2, KETLA_F64, {-2}},
        {"u2", "\xFF\xFE", 2, KETLA_F64, {65534}},
        {"i4", "\xFF\xFF\xFF\xFE", 4, KETLA_F64, {-2}},
        {"u4", "\xFF\xFF\xFF\xFE", 4, KETLA_F64, {4294967294.0}},
        {"i8", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE", 8, KETLA_F64, {-2}},
        {"u8", "\x80\0\0\0\0\0\0\0", 8, KETLA_F64, {0x1p63}},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        const char *code = cases[index].code;
        int size = cases[index].size;
        char reversed[16];
        for (int byte = 0; byte < size; byte++) {
            reversed[byte] = cases[index].big_endian[byte ^ (size / (*code == 'c' ? 2 : 1) - 1)];
        }
        begin_case("%s", code);
        check_array(put_scalar('>', code, cases[index].big_endian, size), cases[index].dtype, 1, 1,
                    cases[index].value);
        check_array(put_scalar('<', code, reversed, size), cases[index].dtype, 1, 1,
                    cases[index].value);
        end_case();
    }
}

TEST(every_version_order_and_shape_loads) {
    const char *items = "\1\2\3\4\5\6";
    const double in_order[] = {1, 2, 3, 4, 5, 6};
    enter_new_folder();
    for (int version = 1; version <= 3; version++) {
        check_array(put_npy("a.npy", version, HEADER("|u1", "False", "(2, 3)"), items, 6),
                    KETLA_F64, 2, 3, in_order);
    }
    check_array(put_npy("a.npy", 1, HEADER("|u1", "True", "(2, 3)"), items, 6), KETLA_F64, 2, 3,
                (double[]){1, 3, 5, 2, 4, 6});
    check_array(put_npy("no-ending", 1, HEADER("|u1", "False", "(6,)"), items, 6), KETLA_F64, 6, 1,
                in_order);
    check_array(put_npy("a.npy", 1, HEADER("<f8", "False", "(0, 3)"), items, 0), KETLA_F64, 0, 3,
                NULL);
    put_npy("a.npy", 1, "{\"shape\":(3L,2L),\"fortran_order\":False,\"descr\":\"i1\"}  ", items, 6);
    check_array("a.npy", KETLA_F64, 3, 2, in_order);
}

TEST(bad_headers_are_refused_with_their_cause) {
    static const char *const cases[][2] = {
        {HEADER("|u1", "False", "(1, 2, 4)"), "a.npy: the array has 3 dimensions"},
        {HEADER("|O", "False", "(8,)"), "the type \"|O\" is not supported"},
        {"{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (1,)}", "named fields"},
        {HEADER("|u1", "False", "(3, 3)"), "its shape needs 9 bytes, and it has 8"},
        {HEADER("|u1", "False", "(7,)"), "more data follows the array"},
        {HEADER("<f8", "False", "(4294967296, 4294967296)"), "too large"},
        {HEADER("<f8", "False", "(99999999999999999999, 1)"), "too large"},
        {HEADER("|u1", "False", "(-8,)"), "damaged"},
        {HEADER("|u1", "Maybe", "(8,)"), "damaged"},
        {"{'descr': '|u1', 'shape': (8,)}", "damaged"},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        check_refused(put_npy("a.npy", 1, cases[index][0], "12345678", 8), cases[index][1]);
    }
    check_refused(put_npy("a.npy", 4, HEADER("|u1", "False", "()"), "1", 1), "version 4");
    check_refused(put_bytes("a.npy", "\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12), "too large");
    check_refused(put_text("a.npy", "1 2\n3 4\n5 6\n"), "not a .npy file");
    check_refused(put_npy("a.npy", 1, HEADER(">f2", "False", "(1, 2)"), "\0\0\x7E\0", 4),
                  "a.npy: the entry in row 1, column 2 is NaN or Inf");
}

TEST(a_file_cut_at_any_byte_is_refused) {
    const char dictionary[] = HEADER("<f4", "False", "(2, 1)");
    enter_new_folder();
    put_npy("a.npy", 1, dictionary, "12345678", 8);
    for (off_t size = 10 + sizeof dictionary + 7; size >= 0; size--) {
        CHECK(truncate("a.npy", size) == 0);
        check_refused("a.npy", "a.npy: ");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_loads_in_either_byte_order),
        cmocka_unit_test(every_version_order_and_shape_loads),
        cmocka_unit_test(bad_headers_are_refused_with_their_cause),
        cmocka_unit_test(a_file_cut_at_any_byte_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
