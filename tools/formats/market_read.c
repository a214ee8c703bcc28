#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/market.h"
#include "tools/formats/number.h"

enum { COORDINATE, ARRAY };
enum { PATTERN, COMPLEX, REAL };
enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN };
enum { MOST_WORDS = 5 };

static const char *const layouts[] = {"coordinate", "array", NULL};
/* The last two are not in the standard, but programs write them. */
static const char *const fields[] = {"pattern", "complex",          "real", "integer",
                                     "double",  "unsigned-integer", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

typedef struct reader {
    input *source;
    int layout, field, symmetry;
    ketla_dtype dtype;
    int64_t rows, cols, count;
    char *words[MOST_WORDS]; /* of the current line */
    int64_t word_count;      /* may be more than were kept; 0 at the end of the file */
} reader;

typedef struct triplet {
    int64_t row, col; /* from 0 */
    ketla_scalar value;
} triplet;

typedef struct triplet_buffers {
    buffer rows, cols, values;
} triplet_buffers;

bool market_is_banner(char *line) {
    line = skip_blanks(line);
    return *line == '%' &&
           strncasecmp(skip_blanks(line + strspn(line, "%")), "MatrixMarket", 12) == 0;
}

/* A comma separates nothing, since "1 1 2,5" in a complex file could be read in two ways. */
static void split(reader *file, char *text) {
    file->word_count = 0;
    text[strcspn(text, "%#")] = '\0';
    char *rest = NULL;
    for (char *word = strtok_r(text, " \t;", &rest); word != NULL;
         word = strtok_r(NULL, " \t;", &rest)) {
        if (file->word_count < MOST_WORDS) {
            file->words[file->word_count] = word;
        }
        file->word_count++;
    }
}

static bool next_words(reader *file) {
    file->word_count = 0;
    while (file->word_count == 0) {
        if (!input_next_line(file->source)) {
            return false;
        }
        if (file->source->line == NULL) {
            break;
        }
        split(file, file->source->line);
    }
    return true;
}

static bool choose(reader *file, const char *word, const char *const *names, const char *choices,
                   int *choice) {
    for (*choice = 0; names[*choice] != NULL; ++*choice) {
        if (strcasecmp(word, names[*choice]) == 0) {
            return true;
        }
    }
    return FAIL_INPUT(file->source, "the banner has \"%.40s\" where %s belongs", word, choices);
}

static bool read_banner(reader *file) {
    split(file, file->source->line + strspn(file->source->line, " \t%"));
    if (file->word_count != 5 || strcasecmp(file->words[1], "matrix") != 0) {
        return FAIL_INPUT(file->source,
                          "the banner must read \"%%%%MatrixMarket matrix FORMAT FIELD SYMMETRY\"");
    }
    if (!choose(file, file->words[2], layouts, "coordinate or array", &file->layout) ||
        !choose(file, file->words[3], fields, "real, complex, integer or pattern", &file->field) ||
        !choose(file, file->words[4], symmetries, "general, symmetric, skew-symmetric or hermitian",
                &file->symmetry)) {
        return false;
    }
    if (file->field == PATTERN && file->layout == ARRAY) {
        return FAIL_INPUT(file->source, "a pattern needs the coordinate format");
    }
    file->dtype = file->field == COMPLEX ? KETLA_C128 : KETLA_F64;
    return true;
}

static bool read_sizes(reader *file) {
    if (!next_words(file)) {
        return false;
    }
    int64_t sizes[3] = {0, 0, 0};
    int wanted = file->layout == COORDINATE ? 3 : 2;
    bool good = file->word_count == wanted;
    for (int index = 0; good && index < wanted; index++) {
        good = parse_integer(file->words[index], &sizes[index]) && sizes[index] >= 0;
    }
    if (!good) {
        return FAIL_INPUT(file->source, "expected the numbers of %s",
                          wanted == 3 ? "rows, columns and entries" : "rows and columns");
    }
    file->rows = sizes[0];
    file->cols = sizes[1];
    file->count = sizes[2];
    if (file->symmetry != GENERAL && file->rows != file->cols) {
        return FAIL_INPUT(file->source, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                          symmetries[file->symmetry], file->rows, file->cols);
    }
    return true;
}

static bool read_part(reader *file, const char *word, double *part) {
    if (!parse_real(word, part)) {
        explain_bad_number(file->source, word);
        return false;
    }
    return check_value(file->source, word, ketla_real(*part));
}

/* Reads the line of entry number `index`, and the value on it. */
static bool read_entry(reader *file, int64_t index, ketla_scalar *value) {
    if (!next_words(file)) {
        return false;
    }
    if (file->word_count == 0) {
        return FAIL_INPUT(file->source,
                          "the file ends after %" PRId64 " of its %" PRId64 " entries", index,
                          file->count);
    }
    int indices = file->layout == COORDINATE ? 2 : 0;
    int parts = (file->field != PATTERN) + (file->field == COMPLEX);
    if (file->word_count != indices + parts) {
        return FAIL_INPUT(file->source,
                          "an entry of a %s %s file has %d number%s, but this line has %" PRId64,
                          layouts[file->layout], fields[file->field], indices + parts,
                          indices + parts == 1 ? "" : "s", file->word_count);
    }
    *value = ketla_real(1);
    return (parts < 1 || read_part(file, file->words[indices], &value->re)) &&
           (parts < 2 || read_part(file, file->words[indices + 1], &value->im));
}

static bool expect_end(reader *file) {
    return next_words(file) &&
           (file->word_count == 0 ||
            FAIL_INPUT(file->source, "more entries than the %" PRId64 " that the header declares",
                       file->count));
}

static ketla_scalar mirror(const reader *file, ketla_scalar value) {
    /* Subtracting from zero makes no negative zero. */
    double re = file->symmetry == SKEW ? 0 - value.re : value.re;
    return ketla_complex(re, file->symmetry == SYMMETRIC ? value.im : 0 - value.im);
}

static bool read_index(reader *file, const char *word, const char *what, int64_t extent,
                       int64_t *index) {
    if (!parse_integer(word, index) || *index < 1 || *index > extent) {
        return FAIL_INPUT(file->source, "the %s \"%.40s\" is not a whole number from 1 to %" PRId64,
                          what, word, extent);
    }
    --*index;
    return true;
}

static bool append(reader *file, const triplet *entry, triplet_buffers *list) {
    size_t value_size = (size_t)ketla_dtype_size(file->dtype);
    return input_append(file->source, &list->rows, &entry->row, sizeof entry->row) &&
           input_append(file->source, &list->cols, &entry->col, sizeof entry->col) &&
           input_append(file->source, &list->values, &entry->value, value_size);
}

/* `side` is that of the diagonal on which the earlier entries lie: 1 below, -1 above, 0 unknown. */
static bool add_mirror(reader *file, const triplet *entry, int *side, triplet_buffers *list) {
    if (entry->row == entry->col) {
        return file->symmetry != SKEW || (entry->value.re == 0 && entry->value.im == 0) ||
               FAIL_INPUT(file->source, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    int this_side = entry->row > entry->col ? 1 : -1;
    if (*side == -this_side) {
        return FAIL_INPUT(file->source,
                          "a %s file lists one triangle, but this one has entries in both; if it "
                          "lists the whole matrix, write \"general\" in its banner",
                          symmetries[file->symmetry]);
    }
    *side = this_side;
    triplet image = {entry->col, entry->row, mirror(file, entry->value)};
    return append(file, &image, list);
}

static bool read_entries(reader *file, triplet_buffers *list) {
    int side = 0;
    for (int64_t index = 0; index < file->count; index++) {
        triplet entry = {0};
        if (!read_entry(file, index, &entry.value) ||
            !read_index(file, file->words[0], "row", file->rows, &entry.row) ||
            !read_index(file, file->words[1], "column", file->cols, &entry.col) ||
            !append(file, &entry, list) ||
            (file->symmetry != GENERAL && !add_mirror(file, &entry, &side, list))) {
            return false;
        }
    }
    return expect_end(file);
}

static bool read_coordinate_form(reader *file, triplets *result) {
    triplet_buffers list = {0};
    bool done = read_entries(file, &list);
    int64_t count = (int64_t)(list.rows.size / sizeof(int64_t));
    *result = (triplets){file->rows, file->cols, list.rows.data, list.cols.data,
                         array_adopt(ketla_vector(file->dtype, list.values.data, count))};
    return done;
}

static bool read_coordinates_as_dense(reader *file, array *result) {
    triplets list = {0};
    bool done = read_coordinate_form(file, &list) &&
                triplets_to_array(file->source->name, &list, result, file->source->why);
    triplets_free(&list);
    return done;
}

/* Fills the matrix from its lower triangle, which `packed` lists column by column. */
static bool unpack(const reader *file, const array *packed, array *result) {
    int64_t order = file->rows;
    if (!array_create(file->source->name, file->dtype, order, order, result, file->source->why)) {
        return false;
    }
    int64_t index = 0;
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j + (file->symmetry == SKEW); i < order; i++) {
            ketla_scalar value = array_get(packed, index++, 0);
            array_set(result, j, i, mirror(file, value));
            array_set(result, i, j, value);
        }
    }
    return true;
}

static bool read_array_form(reader *file, array *result) {
    int64_t diagonal = file->symmetry == SKEW ? -file->rows : file->rows;
    file->count = file->rows * file->cols;
    file->count = file->symmetry == GENERAL ? file->count : (file->count + diagonal) / 2;
    buffer values = {0};
    bool done = true;
    for (int64_t index = 0; done && index < file->count; index++) {
        ketla_scalar value = {0, 0};
        done = read_entry(file, index, &value) &&
               input_append(file->source, &values, &value, (size_t)ketla_dtype_size(file->dtype));
    }
    done = done && expect_end(file);
    if (done && file->symmetry == GENERAL) {
        *result = array_adopt(ketla_col_major(file->dtype, values.data, file->rows, file->cols));
        return true;
    }
    array packed = array_adopt(ketla_vector(file->dtype, values.data, file->count));
    done = done && unpack(file, &packed, result);
    array_free(&packed);
    return done;
}

bool market_read(input *source, array *dense, triplets *sparse) {
    reader file = {.source = source};
    if (!read_banner(&file) || !read_sizes(&file)) {
        return false;
    }
    if (file.layout == COORDINATE && sparse != NULL) {
        return read_coordinate_form(&file, sparse);
    }
    return array_check_size(source->name, file.dtype, file.rows, file.cols, source->why) &&
           (file.layout == COORDINATE ? read_coordinates_as_dense(&file, dense)
                                      : read_array_form(&file, dense));
}
