#include "bench/cases.h"

#include "backends/cpu/vendor/vendor.h"
#include "bench/corpus.h"
#include "bench/sparse/baseline.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char BASELINE_SKIPPED[] = "not asked for";

/* The first name that matches counts. */
static const bench_operation operations[] = {
    {.name = "svd", .measure = measure_svd, .form = FORM_DENSE},
    {.name = "svd-half", .measure = measure_svd, .form = FORM_DENSE, .rank_divisor = 2},
    {.name = "svd-eighth", .measure = measure_svd, .form = FORM_DENSE, .rank_divisor = 8},
    {.name = "svd-few", .measure = measure_svd, .form = FORM_ORDER, .kept = 144},
    {.name = "corner", .measure = measure_corner, .form = FORM_ORDER, .kept = 144},
    {.name = "svd-values", .measure = measure_svd, .form = FORM_DENSE, .values_only = true},
    {.name = "qr", .measure = measure_qr, .form = FORM_DENSE},
    {.name = "qr-r", .measure = measure_qr, .form = FORM_DENSE, .values_only = true},
    {.name = "eigh", .measure = measure_eigh, .form = FORM_DENSE},
    {.name = "eigvalsh", .measure = measure_eigh, .form = FORM_DENSE, .values_only = true},
    {.name = "eigh-lowest100/known",
     .measure = measure_known,
     .form = FORM_ORDER,
     .single = true,
     .lowest = 100,
     .tolerance = 1e-4},
    {.name = "eigh-lowest100", .measure = measure_eigh, .form = FORM_DENSE, .lowest = 100},
    {.name = "tridiag/uniform",
     .measure = measure_tridiagonal,
     .form = FORM_ORDER,
     .values_only = true},
    {.name = "tridiag/uniform-1e-5",
     .measure = measure_tridiagonal,
     .form = FORM_ORDER,
     .single = true,
     .values_only = true,
     .tolerance = 1e-5},
    {.name = "tridiag-vectors/uniform", .measure = measure_tridiagonal, .form = FORM_ORDER},
    {.name = "gemm", .measure = measure_gemm, .form = FORM_SHAPE},
    {.name = "spgemm", .measure = measure_spgemm, .form = FORM_SPARSE},
    {.name = "spgemm-repeatable",
     .measure = measure_spgemm,
     .form = FORM_SPARSE,
     .repeatable = true},
    {.name = "spgemm-graphblas", .measure = measure_spgemm, .form = FORM_SPARSE, .graphblas = true},
    {.name = "spgemm-corpus", .measure = measure_spgemm, .form = FORM_CORPUS},
    {.name = "spmv", .measure = measure_spmm, .form = FORM_SPARSE, .columns = 1},
    {.name = "spmm8", .measure = measure_spmm, .form = FORM_SPARSE, .columns = 8},
    {.name = "spmm8-rows",
     .measure = measure_spmm,
     .form = FORM_SPARSE,
     .columns = 8,
     .row_major = true},
    {.name = "transpose", .measure = measure_transpose, .form = FORM_SPARSE},
    {.name = "ragged-svd", .measure = measure_ragged_svd, .form = FORM_BATCH},
    {.name = "ragged-eigh", .measure = measure_ragged_eigh, .form = FORM_BATCH},
    {.name = "ragged-qr", .measure = measure_ragged_qr, .form = FORM_BATCH},
    {.name = "ragged-gemm", .measure = measure_ragged_gemm, .form = FORM_BATCH},
    {.name = "permute", .measure = measure_permute, .form = FORM_PERMUTATION},
    {.name = "contract/two-site", .measure = measure_contract, .form = FORM_ORDER},
    {.name = "update", .measure = measure_dmrg, .form = FORM_MODEL, .span = SPAN_UPDATE},
    {.name = "bond", .measure = measure_dmrg, .form = FORM_MODEL, .span = SPAN_BOND},
    {.name = "bond-warm",
     .measure = measure_dmrg,
     .form = FORM_MODEL,
     .span = SPAN_BOND,
     .warm_steps = 1},
    {.name = "sweep", .measure = measure_dmrg, .form = FORM_MODEL, .span = SPAN_SWEEP},
    {.name = "sweep-1",
     .measure = measure_dmrg,
     .form = FORM_MODEL,
     .span = SPAN_SWEEP,
     .threads = 1},
    {.name = "sweep-16",
     .measure = measure_dmrg,
     .form = FORM_MODEL,
     .span = SPAN_SWEEP,
     .threads = 16},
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

/* Steps over one of the names, and gives its number; `count` if none comes next. */
static int take_name(const char **text, const char *const *names, int count) {
    int number = 0;
    while (number < count && !take_word(text, names[number])) {
        number++;
    }
    return number;
}

/* The same for a name that is all the text. */
static int find_name(const char *text, const char *const *names, int count) {
    int number = 0;
    while (number < count && strcmp(text, names[number]) != 0) {
        number++;
    }
    return number;
}

static bool parse_input(const char *text, bench_case *task) {
    switch (task->operation->form) {
    case FORM_ORDER:
        return parse_shape(text, &task->input) && task->input.rows == task->input.cols;
    case FORM_SHAPE:
        return parse_shape(text, &task->input);
    case FORM_DENSE:
        task->input.kind = (input_kind)take_name(&text, input_names, INPUT_KIND_COUNT);
        return task->input.kind < INPUT_KIND_COUNT && parse_shape(text, &task->input);
    case FORM_SPARSE:
        task->sparse.kind = (sparse_kind)take_name(&text, sparse_names, SPARSE_KIND_COUNT);
        return task->sparse.kind < SPARSE_KIND_COUNT && take_extent(&text, &task->sparse.size) &&
               *text == '\0';
    case FORM_BATCH:
        task->batch = (batch_kind)find_name(text, batch_names, BATCH_KIND_COUNT);
        return task->batch < BATCH_KIND_COUNT;
    case FORM_PERMUTATION:
        task->permutation =
            (permutation_kind)find_name(text, permutation_names, PERMUTATION_KIND_COUNT);
        return task->permutation < PERMUTATION_KIND_COUNT;
    case FORM_MODEL:
        task->model = take_name(&text, model_names, MODEL_COUNT);
        return task->model < MODEL_COUNT && take_extent(&text, &task->input.rows) && *text == '\0';
    default:
        task->sparse.file = text;
        return *text != '\0';
    }
}

/* Steps over "mkl-THREADS/", if that is what comes next. */
static int take_mkl_threads(const char **text) {
    const char *rest = strncmp(*text, "mkl-", 4) == 0 ? *text + 4 : "";
    int64_t threads = 0;
    if (!take_extent(&rest, &threads) || *rest != '/') {
        return 0;
    }
    *text = rest + 1;
    return (int)threads;
}

bool parse_case(const char *name, bench_case *task) {
    const char *rest = name;
    int mkl_threads = take_mkl_threads(&rest);
    bool one_thread = take_word(&rest, "one-thread");
    bool fastest = take_word(&rest, "fastest");
    const bench_operation *operation = operations;
    while (operation->name != NULL && !take_word(&rest, operation->name)) {
        operation++;
    }
    *task = (bench_case){.name = name,
                         .operation = operation,
                         .one_thread = one_thread,
                         .mkl_threads = mkl_threads,
                         .fastest = fastest};
    task->input.kind = operation->kept > 0 ? INPUT_POWER : INPUT_GAUSSIAN;
    /* The corpus has many cases, and their rounds are short. */
    task->effort = operation->form == FORM_CORPUS ? EFFORT_BRIEF : EFFORT_FULL;
    return operation->name != NULL && parse_input(rest, task);
}

const char *case_unavailable(const bench_rig *rig, const bench_case *task) {
    if ((task->one_thread || task->operation->threads > 0) && rig->info.space != KETLA_HOST) {
        return "a count of threads is for the CPU";
    }
    if (task->mkl_threads > 0 && (rig->info.space != KETLA_HOST || cpu_vendor() != CPU_MKL)) {
        return "it is for the CPU, in a build on MKL";
    }
    if (task->input.kind == INPUT_THETA && !has_theta()) {
        return "no $KETLA_CORPUS/dmrg/theta.npy";
    }
    if (task->batch == BATCH_THETA && count_theta_blocks() == 0) {
        return "no $KETLA_CORPUS/dmrg/block0.npy";
    }
    if (task->sparse.file != NULL && !has_corpus_matrix(task->sparse.file)) {
        return "not in $KETLA_CORPUS/sparse";
    }
    if (task->operation->measure == measure_tridiagonal &&
        ketla_dtype_is_complex(task->input.dtype)) {
        return "the tridiagonal problem is real";
    }
    if (task->operation->measure == measure_dmrg && is_single(task->input.dtype)) {
        return "the example's DMRG is in double precision";
    }
    if (task->operation->graphblas) {
        return rig->info.space == KETLA_HOST ? graphblas_unavailable() : "GraphBLAS is for the CPU";
    }
    return NULL;
}

int threads_of(const bench_rig *rig, const bench_case *task) {
    if (rig->info.space != KETLA_HOST) {
        return 0;
    }
    if (task->mkl_threads > 0) {
        return task->mkl_threads;
    }
    return task->one_thread || task->operation->form == FORM_CORPUS ? 1 : task->operation->threads;
}

static void print_names(FILE *stream, const char *word, const char *const *names, int count) {
    fprintf(stream, "%s is one of:", word);
    for (int i = 0; i < count; i++) {
        fprintf(stream, " %s", names[i]);
    }
    fprintf(stream, "\n");
}

void print_case_grammar(FILE *stream) {
    static const char *const forms[] = {[FORM_ORDER] = "N",
                                        [FORM_SHAPE] = "SHAPE",
                                        [FORM_DENSE] = "INPUT/SHAPE",
                                        [FORM_SPARSE] = "PATTERN/SIZE",
                                        [FORM_CORPUS] = "NAME",
                                        [FORM_BATCH] = "BATCH",
                                        [FORM_PERMUTATION] = "PERMUTATION",
                                        [FORM_MODEL] = "MODEL/BOND"};
    fprintf(stream, "A case is one of these, where SHAPE is N or MxN:\n");
    for (const bench_operation *operation = operations; operation->name != NULL; operation++) {
        fprintf(stream, "  %s/%s\n", operation->name, forms[operation->form]);
    }
    print_names(stream, "INPUT", input_names, INPUT_KIND_COUNT);
    print_names(stream, "PATTERN", sparse_names, SPARSE_KIND_COUNT);
    print_names(stream, "BATCH", batch_names, BATCH_KIND_COUNT);
    print_names(stream, "PERMUTATION", permutation_names, PERMUTATION_KIND_COUNT);
    print_names(stream, "MODEL", model_names, MODEL_COUNT);
    fprintf(stream,
            "SIZE is a stencil's side, the order of random16, or else the order's log2.\n"
            "SpGEMM is A A, but A Ah for $KETLA_CORPUS/sparse/NAME.mtx.\n"
            "DMRG cases of one model and type share a state, if they come by rising BOND.\n"
            "one-thread/CASE runs both sides on one CPU thread.\n"
            "mkl-T/CASE runs both sides on MKL and T threads.\n"
            "fastest/CASE takes the faster right one of two baselines. The second is cuSOLVER's\n"
            "other SVD, or for a batch LAPACK with the blocks shared among the host's threads.\n");
}

void omit_baseline(case_result *result, const char *reason) {
    snprintf(result->no_baseline, sizeof result->no_baseline, "%s", reason);
    result->baseline_ms = NAN;
}

void note_serial_baseline(const bench_rig *rig, case_result *result) {
    if (rig->info.space == KETLA_HOST && rig->info.threads > 1) {
        result->unfair = "the baseline has one thread";
    }
}

void time_alone(bench_rig *rig, const bench_case *task, contender ketla, const char *reason,
                case_result *result) {
    omit_baseline(result, reason);
    time_in_turn(rig, &ketla, 1, task->effort);
    result->ms = ketla.ms;
}

void compare_times(bench_rig *rig, const bench_case *task, contender ketla, contender baseline,
                   case_result *result) {
    if (task->skip_baseline) {
        time_alone(rig, task, ketla, BASELINE_SKIPPED, result);
        return;
    }
    contender sides[] = {ketla, baseline};
    time_in_turn(rig, sides, 2, task->effort);
    result->ms = sides[0].ms;
    result->baseline_ms = sides[1].ms;
}
