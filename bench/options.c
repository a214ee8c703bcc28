#include "bench/options.h"

#include "bench/cases.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: ketla-bench [OPTION]...\n"
    "Times Ketla against direct calls of the vendor's libraries, and checks its results.\n\n"
    "  --backend SPEC    the default is $KETLA_BACKEND, and without that every backend present\n"
    "  --area AREA       only the standard cases of dense, sparse, eigen, ragged, tensor, dmrg\n"
    "                    or processors\n"
    "  --filter TEXT     only the cases whose name contains TEXT\n"
    "  --case NAME       this case instead of the standard ones; may be repeated\n"
    "  --dtype LIST      of f32, f64, c64, c128, with commas; for --case the default is f64,\n"
    "                    but f32 for uniform-1e-5 and known\n"
    "  --algorithm LIST  force each of these on Ketla, such as vendor,gram or gustavson\n"
    "  --sweep LOW:HIGH  instead of cases, auto against Ketla's own vendor path at those orders,\n"
    "                    in every type and several shapes; results are not checked\n"
    "  --quick           the fewest repeats\n"
    "  --no-baseline     time Ketla alone; large eigh's values are then checked only by their\n"
    "                    residuals or, without vectors, by their sum and their 2-norm, and a DMRG\n"
    "                    only by its truncation\n"
    "  --stages          how long each stage that Ketla reports lasted, in the last timed call,\n"
    "                    or each phase of a DMRG update\n"
    "  --json FILE       also write a line of JSON for each case\n\n"
    "Times are medians. Accuracy is the worst error over its bound without the factor 30.\n"
    "Scratch is in multiples of the matrix. The exit status is 1 if a case fails or its\n"
    "accuracy is above 30.\n\n";

static _Noreturn void refuse(const char *problem, const char *text) {
    fprintf(stderr, "ketla-bench: %s '%s'; see --help\n", problem, text);
    exit(EXIT_USAGE);
}

/* The mask of a list of names, which are numbered from `first` until one is "unknown". */
static unsigned parse_list(char *list, const char *(*name_of)(int32_t), int32_t first,
                           const char *problem) {
    unsigned mask = 0;
    for (char *word = strsep(&list, ","); word != NULL; word = strsep(&list, ",")) {
        int32_t number = first;
        while (strcmp(name_of(number), "unknown") != 0 && strcmp(name_of(number), word) != 0) {
            number++;
        }
        if (strcmp(name_of(number), "unknown") == 0) {
            refuse(problem, word);
        }
        mask |= 1U << number;
    }
    return mask;
}

static void add_case(bench_options *options, const char *name) {
    bench_case task;
    if (!parse_case(name, &task)) {
        refuse("no such case as", name);
    }
    if (options->case_count == MAX_NAMED_CASES) {
        refuse("too many cases, from", name);
    }
    options->cases[options->case_count++] = name;
}

static const standard_area *find_area(const char *name) {
    for (const standard_area *area = standard_areas; area->name != NULL; area++) {
        if (strcmp(area->name, name) == 0) {
            return area;
        }
    }
    refuse("no such area as", name);
}

static void parse_orders(bench_options *options, const char *text) {
    char *end = NULL;
    options->sweep_low = strtoll(text, &end, 10);
    options->sweep_high = *end == ':' ? strtoll(end + 1, &end, 10) : 0;
    if (*end != '\0' || options->sweep_low < 2 || options->sweep_high < options->sweep_low) {
        refuse("--sweep takes orders with 2 <= LOW <= HIGH, not", text);
    }
}

static void take_option(bench_options *options, int letter, char *value) {
    switch (letter) {
    case 'b':
        options->backend = value;
        break;
    case 'r':
        options->area = find_area(value);
        break;
    case 'f':
        options->filter = value;
        break;
    case 'j':
        options->json_path = value;
        break;
    case 'c':
        add_case(options, value);
        break;
    case 'd':
        options->dtypes = parse_list(value, ketla_dtype_name, KETLA_F32, "no such type as");
        break;
    case 'a':
        options->algorithms =
            parse_list(value, ketla_algorithm_name, KETLA_ALGORITHM_AUTO, "no such algorithm as");
        break;
    case 'w':
        parse_orders(options, value);
        break;
    case 'q':
        options->quick = true;
        break;
    case 'n':
        options->skip_baseline = true;
        break;
    case 's':
        options->stages = true;
        break;
    case 'h':
        fputs(usage, stdout);
        print_case_grammar(stdout);
        exit(EXIT_SUCCESS);
    default:
        exit(EXIT_USAGE); /* getopt has said why */
    }
}

void parse_options(int argc, char **argv, bench_options *options) {
    static const struct option known[] = {{"backend", required_argument, NULL, 'b'},
                                          {"area", required_argument, NULL, 'r'},
                                          {"filter", required_argument, NULL, 'f'},
                                          {"json", required_argument, NULL, 'j'},
                                          {"case", required_argument, NULL, 'c'},
                                          {"dtype", required_argument, NULL, 'd'},
                                          {"algorithm", required_argument, NULL, 'a'},
                                          {"sweep", required_argument, NULL, 'w'},
                                          {"quick", no_argument, NULL, 'q'},
                                          {"no-baseline", no_argument, NULL, 'n'},
                                          {"stages", no_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    *options = (bench_options){.algorithms = 1U << KETLA_ALGORITHM_AUTO};
    const char *backend = getenv("KETLA_BACKEND");
    options->backend = backend != NULL && *backend != '\0' ? backend : NULL;
    int letter;
    while ((letter = getopt_long(argc, argv, "h", known, NULL)) != -1) {
        take_option(options, letter, optarg);
    }
    if (optind < argc) {
        refuse("unexpected argument", argv[optind]);
    }
}
