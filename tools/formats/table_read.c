#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/number.h"
#include "tools/formats/table.h"

/* The first number that was written in some way. */
typedef struct sighting {
    int64_t line_number; /* 0 while there is none */
    char text[40];
} sighting;

typedef struct reader {
    input *source;
    octave_header octave;
    char separator; /* ',', ';', or ' ' for spaces and tabs; the first row settles it */
    buffer cells;   /* of char *: the current line's, up to the last that is not empty */
    int64_t rows, cols;
    int64_t margin; /* empty cells to the left of every row */
    int64_t first_row_line, heading_lines;
    int64_t heading_margin, heading_end, heading_line; /* of the last line of headings */
    bool first_cell_alone_quoted;
    buffer values; /* of ketla_scalar, row by row */
    bool is_complex;
    sighting point, comma;
    bool comma_is_decimal; /* some comma stood where no thousands separator can */
    sighting space;        /* as in "1 000", on a line with tabs */
    bool space_separates;  /* some space stood where no thousands separator can */
} reader;

bool table_is_comment(const char *text) {
    /* A spreadsheet's failed cell must not pass for a comment, or its row would be lost. */
    static const char *const failed_cells[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                               "#NAME?", "#NUM!",   "#NULL!"};
    if (*text != '#') {
        return *text == '%';
    }
    for (size_t index = 0; index < sizeof failed_cells / sizeof *failed_cells; index++) {
        if (strncmp(text, failed_cells[index], strlen(failed_cells[index])) == 0) {
            return false;
        }
    }
    return true;
}

/* After a number, % is a percent sign and starts no comment. */
static void cut_comment(char *line) {
    char *start = skip_blanks(line);
    char *mark = *start == '%' ? start : strchr(start, '#');
    if (mark != NULL && table_is_comment(mark)) {
        *mark = '\0';
    }
}

/* The first of `letters` outside quotes and brackets, or else the end of the text. */
static char *find_outside(char *text, const char *letters) {
    for (; *text != '\0' && strchr(letters, *text) == NULL; text++) {
        if (*text == '"' || *text == '(') {
            char *closing = strchr(text + 1, *text == '(' ? ')' : '"');
            if (closing == NULL) {
                return text + strlen(text);
            }
            text = closing;
        }
    }
    return text;
}

static char choose_separator(char *line) {
    if (*find_outside(line, ";") != '\0') {
        return ';';
    }
    char *comma = find_outside(line, ",");
    if (*comma == '\0') {
        return ' ';
    }
    /* In "1,5<tab>2,5" the tab separates and the commas are decimal; not so in "1,<tab>2". */
    char *tab = find_outside(skip_blanks(line), "\t");
    bool tab_separates = *skip_blanks(tab) != '\0' && tab[-1] != ',' && *skip_blanks(tab) != ',';
    return tab_separates ? ' ' : ',';
}

static char *trim(char *text) {
    text = skip_blanks(text);
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) {
        length--;
    }
    text[length] = '\0';
    return text;
}

static char *unquote(char *cell) {
    size_t length = strlen(cell);
    if (length < 2 || cell[0] != '"' || cell[length - 1] != '"') {
        return cell;
    }
    cell[length - 1] = '\0';
    return trim(cell + 1);
}

/* Cuts off the cell at *cursor, which becomes null after the last. Any run of spaces separates
 * once, but each tab does, as it marks a spreadsheet's column. */
static char *take_cell(char **cursor, char separator) {
    char *start = *cursor + strspn(*cursor, " ");
    char *end = find_outside(start, separator == ' ' ? " \t" : (char[]){separator, '\0'});
    char *next = end + 1;
    if (*end == ' ') {
        next = end + strspn(end, " ");
        next += *next == '\t';
    }
    *cursor = *end == '\0' ? NULL : next;
    *end = '\0';
    return unquote(trim(start));
}

static bool split(reader *table, char *line) {
    size_t filled = 0;
    table->cells.size = 0;
    while (line != NULL) {
        char *cell = take_cell(&line, table->separator);
        if (!input_append(table->source, &table->cells, (const void *)&cell, sizeof cell)) {
            return false;
        }
        filled = *cell != '\0' ? table->cells.size : filled;
    }
    table->cells.size = filled;
    return true;
}

static int64_t margin_of(char *const *cells) {
    int64_t margin = 0;
    while (*cells[margin] == '\0') {
        margin++;
    }
    return margin;
}

/* Fortran prints stars for a number that is too wide for its field. */
static bool is_all_stars(char *const *cells, int64_t count) {
    while (count > 0 && cells[count - 1][strspn(cells[count - 1], "*")] == '\0') {
        count--;
    }
    return count == 0;
}

static bool is_heading(char *const *cells, int64_t count) {
    static const char *const missing[] = {"NA", "N/A", "null", "None", "True", "False"};
    for (int64_t index = 0; index < count; index++) {
        ketla_scalar value;
        bool is_data = resembles_number(cells[index]) || parse_complex(cells[index], &value) ||
                       *cells[index] == '#';
        for (size_t word = 0; word < sizeof missing / sizeof *missing; word++) {
            is_data = is_data || strcasecmp(cells[index], missing[word]) == 0;
        }
        if (is_data) {
            return false;
        }
    }
    return !is_all_stars(cells, count);
}

static void note_sighting(const reader *table, const char *cell, sighting *first) {
    if (first->line_number == 0) {
        first->line_number = table->source->line_number;
        (void)snprintf(first->text, sizeof first->text, "%s", cell);
    }
}

/* Whether the comma could group thousands, as in 1,234 but not in 0,234 or 1,25. */
static bool may_group(const char *cell, const char *comma) {
    const char *digits = cell + strcspn(cell, "0123456789,");
    return *digits != '0' && comma > digits && comma - digits <= 3 && strlen(comma + 1) == 3 &&
           strspn(comma + 1, "0123456789") == 3;
}

static void note_spaces(reader *table, char *line) {
    static const char digits[] = "0123456789";
    line = trim(line);
    bool has_tabs = strchr(line, '\t') != NULL;
    for (char *word = line, *next = NULL; *word != '\0'; word = next) {
        char *end = word + strcspn(word, " \t");
        next = skip_blanks(end);
        if (next == end || end + strspn(end, " ") != next) {
            continue;
        }
        const char *number = word + (*word == '-' || *word == '+');
        if (has_tabs && next == end + 1 && end - number <= 3 &&
            number + strspn(number, digits) == end && strspn(next, digits) == 3) {
            note_sighting(table, word, &table->space);
        } else {
            table->space_separates = true;
        }
    }
}

static bool parse_decimal_comma(reader *table, char *cell, double *value) {
    char *comma = strchr(cell, ',');
    /* In a single column, "1,5" under "2" may as well be a row that is too long. */
    if (comma == NULL || (table->separator == ' ' && table->cols == 1)) {
        return false;
    }
    *comma = '.';
    bool parsed = parse_real(cell, value);
    *comma = ',';
    if (parsed) {
        note_sighting(table, cell, &table->comma);
        table->comma_is_decimal = table->comma_is_decimal || !may_group(cell, comma);
    }
    return parsed;
}

static bool read_cell(reader *table, char *cell) {
    ketla_scalar value = {0, 0};
    if (!parse_real(cell, &value.re) && !parse_decimal_comma(table, cell, &value.re)) {
        if (!parse_complex(cell, &value)) {
            explain_bad_number(table->source, cell);
            return false;
        }
        table->is_complex = true;
    }
    if (strchr(cell, '.') != NULL) {
        note_sighting(table, cell, &table->point);
    }
    if (table->point.line_number > 0 && table->comma.line_number > 0) {
        return FAIL_INPUT(table->source,
                          "\"%s\" and \"%s\" mix commas and points; write decimal points and no "
                          "thousands separators",
                          table->comma.text, table->point.text);
    }
    return check_value(table->source, cell, value) &&
           input_append(table->source, &table->values, &value, sizeof value);
}

static bool read_row(reader *table, char *const *cells, int64_t count) {
    int64_t margin = margin_of(cells);
    if (table->rows == 0) {
        /* As pandas and R write their row numbers. */
        if (margin < table->heading_margin && count == table->heading_end) {
            return FAIL_INPUT(table->source,
                              "column %" PRId64 " alone has no heading, and may hold row labels; "
                              "leave them out, as index=False does in pandas",
                              margin + 1);
        }
        table->margin = margin;
        table->cols = count - margin;
        table->first_row_line = table->source->line_number;
    }
    if (margin < table->margin) {
        return FAIL_INPUT(table->source,
                          "column %" PRId64 " is filled here but empty on line %" PRId64
                          "; fill every cell, and leave out row and column labels",
                          margin + 1, table->first_row_line);
    }
    for (int64_t index = table->margin; index < count; index++) {
        if (*cells[index] == '\0') {
            return FAIL_INPUT(table->source, "column %" PRId64 " is empty", index + 1);
        }
        if (!read_cell(table, cells[index])) {
            return false;
        }
    }
    if (count - margin != table->cols) {
        return FAIL_INPUT(table->source,
                          "this row has a length of %" PRId64 ", but that on line %" PRId64
                          " has %" PRId64,
                          count - margin, table->first_row_line, table->cols);
    }
    table->rows++;
    return true;
}

static bool read_line(reader *table, char *line) {
    cut_comment(line);
    if (table->rows == 0) {
        table->separator = choose_separator(line);
        table->first_cell_alone_quoted =
            *line == '"' && strchr(line + 1, '"') == strrchr(line, '"');
    }
    if (table->separator == ' ' && !table->space_separates) {
        note_spaces(table, line);
    }
    if (!split(table, line)) {
        return false;
    }
    char *const *cells = (char *const *)table->cells.data;
    int64_t count = (int64_t)(table->cells.size / sizeof *cells);
    if (count == 0) {
        return true;
    }
    if (table->rows == 0 && is_heading(cells, count)) {
        table->heading_lines++;
        table->heading_margin = margin_of(cells);
        table->heading_end = count;
        table->heading_line = table->source->line_number;
        table->space_separates = false;
        return true;
    }
    return read_row(table, cells, count);
}

static bool first_column_counts(const reader *table) {
    const ketla_scalar *values = (const ketla_scalar *)table->values.data;
    bool counts = table->rows > 1 && (values[0].re == 0 || values[0].re == 1);
    for (int64_t row = 0; counts && row < table->rows; row++) {
        ketla_scalar first = values[row * table->cols];
        counts = first.re == values[0].re + (double)row && first.im == 0;
    }
    return counts;
}

/* R, and pandas with spaces, leave no empty cell above their row labels. A title may be as short as
 * such headings, so the first column must look the part as well. */
static bool may_have_row_labels(const reader *table) {
    bool quoted_as_by_r = table->first_cell_alone_quoted && table->comma.line_number == 0;
    bool adjacent = table->heading_line + 1 == table->first_row_line;
    return table->heading_lines > 0 &&
           table->heading_end - table->heading_margin == table->cols - 1 &&
           (quoted_as_by_r || (adjacent && first_column_counts(table)));
}

static bool read_rows(reader *table) {
    input *source = table->source;
    while (source->line != NULL) {
        if (!read_line(table, source->line) || !input_next_line(source) ||
            !octave_check_line(source, &table->octave)) {
            return false;
        }
    }
    if (table->rows == 0) {
        return FAIL(source->why, "%s: the file holds no numbers", source->name);
    }
    if (may_have_row_labels(table)) {
        source->line_number = table->first_row_line;
        return FAIL_INPUT(source,
                          "the first column has no heading, and may hold row labels; leave them "
                          "out (row.names=FALSE in R, index=False in pandas), or else put # before "
                          "the words above");
    }
    if (table->comma.line_number > 0 && !table->comma_is_decimal) {
        source->line_number = table->comma.line_number;
        return FAIL_INPUT(source,
                          "the comma in \"%s\" may be decimal or separate thousands; write "
                          "decimal points and no thousands separators",
                          table->comma.text);
    }
    if (table->space.line_number > 0 && !table->space_separates) {
        source->line_number = table->space.line_number;
        return FAIL_INPUT(source,
                          "the space in \"%.*s\" may separate columns or thousands; write tabs "
                          "between all columns, and no thousands separators",
                          (int)strcspn(table->space.text, "\t"), table->space.text);
    }
    return true;
}

bool table_read(input *source, octave_header octave, array *result) {
    reader table = {.source = source, .octave = octave};
    bool done = read_rows(&table);
    free(table.cells.data);
    *result = array_adopt(ketla_row_major(KETLA_C128, table.values.data, table.rows, table.cols));
    result->heading_lines = table.heading_lines;
    return done &&
           (table.is_complex || array_convert(source->name, KETLA_F64, result, source->why));
}
