#include "bench/cases.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { F32 = DTYPE_BIT(KETLA_F32), F64 = DTYPE_BIT(KETLA_F64), C128 = DTYPE_BIT(KETLA_C128) };

const standard_case standard_cases[] = {
    {"cuda", "svd-half/graded/1024", F64 | C128},
    {"cuda", "svd-half/graded/2048", F32 | F64 | C128},
    {"cuda", "svd-half/graded/4096", F64 | C128},
    {"cuda", "svd-half/theta/512", F64},
    {"cuda", "svd-eighth/graded/4096", F64 | C128},
    {"cuda", "svd/graded/2048", F64 | C128},
    {"cuda", "svd/gaussian/2048", F64 | C128},
    {"cuda", "qr/gaussian/2048x1024", F64 | C128},
    {"cuda", "qr/gaussian/8192x4096", F64},
    {"cuda", "qr/gaussian/16384x1024", F64 | C128},
    {"cuda", "qr/gaussian/262144x256", F64},
    {"cuda", "qr/graded/16384x1024", F64},
    {"cuda", "qr/rank-deficient/2048x1024", F64},
    {"cuda", "eigh/gaussian/2048", F64 | C128},
    {"cuda", "gemm/4096", F64 | C128},
    {"cpu", "svd-half/graded/2048", F64 | C128},
    {"cpu", "svd/gaussian/64", F64},
    {"cpu", "qr/gaussian/512x256", F64},
    {"cpu", "qr/gaussian/16384x256", F64 | C128},
    {"cpu", "eigh/gaussian/1024", F64},
    {NULL, NULL, 0},
};

static const bench_operation operations[] = {
    {.name = "svd", .measure = measure_svd, .names_input = true},
    {.name = "svd-half", .measure = measure_svd, .names_input = true, .rank_divisor = 2},
    {.name = "svd-eighth", .measure = measure_svd, .names_input = true, .rank_divisor = 8},
    {.name = "svd-values", .measure = measure_svd, .names_input = true, .values_only = true},
    {.name = "qr", .measure = measure_qr, .names_input = true},
    {.name = "qr-r", .measure = measure_qr, .names_input = true, .values_only = true},
    {.name = "eigh", .measure = measure_eigh, .names_input = true},
    {.name = "eigvalsh", .measure = measure_eigh, .names_input = true, .values_only = true},
    {.name = "gemm", .measure = measure_gemm},
    {.name = NULL},
};

/* Steps over "word/", if that is what comes next. */
static bool take_word(const char **text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || (*text)[length] != '/') {
        return false;
    }
    *text += length + 1;
    return true;
}

static bool take_extent(const char **text, int64_t *extent) {
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end = NULL;
    *extent = strtoll(*text, &end, 10);
    *text = end;
    return *extent >= 1 && *extent <= INT32_MAX;
}

static bool parse_shape(const char *text, input_spec *input) {
    if (!take_extent(&text, &input->rows)) {
        return false;
    }
    input->cols = input->rows;
    if (*text == 'x') {
        text++;
        if (!take_extent(&text, &input->cols)) {
            return false;
        }
    }
    return *text == '\0';
}

bool parse_case(const char *name, bench_case *task) {
    const char *rest = name;
    const bench_operation *operation = operations;
    while (operation->name != NULL && !take_word(&rest, operation->name)) {
        operation++;
    }
    int kind = INPUT_GAUSSIAN;
    while (operation->names_input && kind < INPUT_KIND_COUNT &&
           !take_word(&rest, input_names[kind])) {
        kind++;
    }
    task->name = name;
    task->operation = operation;
    task->input.kind = (input_kind)kind;
    return operation->name != NULL && kind < INPUT_KIND_COUNT && parse_shape(rest, &task->input);
}

void print_case_grammar(FILE *stream) {
    fprintf(stream, "A case is one of these, where SHAPE is N or MxN:\n");
    for (const bench_operation *operation = operations; operation->name != NULL; operation++) {
        fprintf(stream, "  %s/%sSHAPE\n", operation->name, operation->names_input ? "INPUT/" : "");
    }
    fprintf(stream, "INPUT is one of:");
    for (int kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        fprintf(stream, " %s", input_names[kind]);
    }
    fprintf(stream, "\n");
}

void compare_times(bench_rig *rig, const bench_case *task, contender ketla, contender baseline,
                   case_result *result) {
    contender sides[] = {ketla, baseline};
    time_in_turn(rig, sides, 2, task->quick);
    result->ms = sides[0].ms;
    result->baseline_ms = sides[1].ms;
}
