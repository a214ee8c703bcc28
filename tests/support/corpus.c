#include "tests/support/corpus.h"

#include <stdlib.h>

#include "tests/support/cases.h"
#include "tests/support/suite.h"

static void close_file(void *file) {
    (void)fclose(file);
}

FILE *open_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        STOP("cannot open %s", path);
    }
    at_end_of_case(close_file, file);
    return file;
}

double read_number(FILE *file) {
    char word[64];
    char *end = NULL;
    double number = fscanf(file, "%63s", word) == 1 ? strtod(word, &end) : 0;
    if (end == NULL || *end != '\0') {
        STOP("a number is missing");
    }
    return number;
}

static void free_paths(void *paths) {
    globfree(paths);
}

const glob_t *corpus_files(const char *pattern) {
    glob_t *paths = case_allocate(1, sizeof *paths);
    at_end_of_case(free_paths, paths);
    CHECK_EQUAL(glob(corpus_path(pattern), 0, NULL, paths), 0);
    return paths;
}
