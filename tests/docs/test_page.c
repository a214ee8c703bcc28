/* A page's program prints what the page says, whatever KETLA_BACKEND names. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"

enum { TEXT_SIZE = 1 << 16 };

static const char *read_text(FILE *stream) {
    assert_non_null(stream);
    char *text = case_allocate(TEXT_SIZE, 1);
    size_t length = fread(text, 1, TEXT_SIZE - 1, stream);
    CHECK(length > 0 && length < TEXT_SIZE - 1);
    return text;
}

TEST(the_example_prints_the_output_shown) {
    FILE *file = fopen(getenv("EXAMPLE_OUTPUT"), "r");
    const char *expected = read_text(file);
    CHECK_EQUAL(fclose(file), 0);

    assert_int_equal(setenv("KETLA_BACKEND", suite_backend(), 1), 0);
    FILE *program = popen("\"$EXAMPLE_PROGRAM\"", "r");
    const char *printed = read_text(program);
    CHECK_EQUAL(pclose(program), 0);
    CHECK_THAT(strcmp(printed, expected) == 0, "it printed\n%s\nbut the page shows\n%s", printed,
               expected);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_example_prints_the_output_shown)};
    return RUN_SUITE(argc, argv, tests);
}
