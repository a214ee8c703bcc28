/* Runs the built command in the working directory, with KETLA_BACKEND naming the suite's backend.
 */
#ifndef KETLA_TESTS_COMMAND_LAUNCH_H
#define KETLA_TESTS_COMMAND_LAUNCH_H

#include "tests/command/files.h"

/* The texts last until the case ends. */
typedef struct launched {
    int exit_code;
    const char *out, *err;
} launched;

/* The line is for sh, where "$ketla" is the command. */
launched launch_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define LAUNCH(...) launch_line("\"$ketla\" " __VA_ARGS__)

/* Returns the run, and ends the test unless it succeeded. */
launched succeeded(launched run);

/* Checks the exit code, the message, and that standard output stayed empty. */
void check_failed(launched run, int exit_code, const char *message);

void check_contains(const char *text, const char *part);

/* The number that follows the first `label`. */
double number_after(const char *text, const char *label);

/* Checks that the text is these numbers, one a line, and nothing else. */
void check_printed(const char *text, const double *wanted, int count, double tolerance);

#endif
