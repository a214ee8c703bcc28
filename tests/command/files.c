#include "tests/command/files.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct folder {
    char path[PATH_MAX], before[PATH_MAX];
} folder;

static int visit_files(bool removing) {
    DIR *listing = opendir(".");
    int count = 0;
    for (struct dirent *entry = NULL; listing != NULL && (entry = readdir(listing)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            count += !removing || remove(entry->d_name) == 0;
        }
    }
    if (listing != NULL) {
        closedir(listing);
    }
    return count;
}

int count_files(void) {
    return visit_files(false);
}

static void leave_folder(void *subject) {
    const folder *place = subject;
    if (CHECK(chdir(place->path) == 0)) {
        visit_files(true);
    }
    CHECK(chdir(place->before) == 0 && rmdir(place->path) == 0);
}

void enter_new_folder(void) {
    folder *place = case_allocate(1, sizeof *place);
    char name[] = "command-test-XXXXXX";
    if (getcwd(place->before, PATH_MAX) == NULL || mkdtemp(name) == NULL ||
        realpath(name, place->path) == NULL || chdir(name) != 0) {
        STOP("cannot make a folder in the working directory");
    }
    at_end_of_case(leave_folder, place);
}

static const char *put(const char *name, const char *mode, const void *bytes, size_t size) {
    gzFile file = gzopen(name, mode);
    if (file == NULL || gzfwrite(bytes, 1, size, file) != size || gzclose(file) != Z_OK) {
        STOP("cannot write %s", name);
    }
    return name;
}

const char *put_bytes(const char *name, const void *bytes, size_t size) {
    return put(name, "wbT", bytes, size);
}

const char *put_text(const char *name, const char *text) {
    return put_bytes(name, text, strlen(text));
}

const char *put_gzipped(const char *name, const char *text) {
    return put(name, "wb", text, strlen(text));
}

const char *put_npy(const char *name, int version, const char *dictionary, const void *items,
                    size_t size) {
    size_t start = version == 1 ? 10 : 12;
    size_t length = strlen(dictionary) + 1;
    char *bytes = case_allocate((int64_t)(start + length + size + 1), 1);
    (void)sprintf(bytes, "\x93NUMPY%c", version);
    bytes[8] = (char)length;
    (void)sprintf(bytes + start, "%s\n", dictionary);
    memcpy(bytes + start + length, items, size);
    return put_bytes(name, bytes, start + length + size);
}

const char *get_text(const char *name) {
    struct stat facts;
    if (stat(name, &facts) != 0) {
        STOP("there is no file %s", name);
    }
    char *text = case_allocate(facts.st_size + 1, 1);
    FILE *file = fopen(name, "rb");
    if (file == NULL) {
        STOP("cannot open %s", name);
    }
    CHECK_EQUAL((int64_t)fread(text, 1, (size_t)facts.st_size, file), facts.st_size);
    (void)fclose(file);
    return text;
}

static void free_array(void *subject) {
    array_free(subject);
}

const array *get_array(const char *name) {
    array *a = case_allocate(1, sizeof *a);
    failure why;
    if (!read_array(name, (read_options){0}, a, &why)) {
        STOP("%s", why.message);
    }
    at_end_of_case(free_array, a);
    return a;
}

void check_array(const char *name, ketla_dtype dtype, int64_t rows, int64_t cols,
                 const double *entries) {
    const array *a = get_array(name);
    if (!CHECK_EQUAL(a->matrix.dtype, dtype) || !CHECK_EQUAL(a->matrix.rows, rows) ||
        !CHECK_EQUAL(a->matrix.cols, cols)) {
        return;
    }
    for (int64_t index = 0; index < rows * cols; index++) {
        ketla_scalar found = array_get(a, index / cols, index % cols);
        ketla_scalar wanted = ketla_dtype_is_complex(dtype)
                                  ? ketla_complex(entries[2 * index], entries[2 * index + 1])
                                  : ketla_real(entries[index]);
        CHECK_THAT(found.re == wanted.re && found.im == wanted.im,
                   "%s: entry %d is %.17g%+.17gi, not %.17g%+.17gi", name, (int)index, found.re,
                   found.im, wanted.re, wanted.im);
    }
}

void check_refused(const char *name, const char *message) {
    array a;
    failure why = {0};
    bool read = read_array(name, (read_options){.finite_only = true}, &a, &why);
    CHECK_THAT(!read && why.exit_code == 1 && strstr(why.message, message) != NULL,
               "wanted the message \"%s\", but got \"%s\"", message, why.message);
    array_free(&a);
}
