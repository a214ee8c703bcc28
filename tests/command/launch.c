#include "tests/command/launch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

launched launch_line(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    setenv("ketla", KETLA_COMMAND, 1);
    setenv("KETLA_BACKEND", suite_backend(), 1);
    char script[sizeof line + 64];
    (void)snprintf(script, sizeof script, "(%s) </dev/null >.out 2>.err", line);
    int status = system(script);
    launched run = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, get_text(".out"),
                    get_text(".err")};
    CHECK(remove(".out") == 0 && remove(".err") == 0);
    /* A sanitizer ends a program with 1, which must not pass for a refusal. */
    CHECK_THAT(strstr(run.err, "Sanitizer") == NULL && strstr(run.err, "runtime error") == NULL,
               "%s: %s", line, run.err);
    return run;
}

launched succeeded(launched run) {
    if (run.exit_code != 0) {
        STOP("exit code %d: %s%s", run.exit_code, run.out, run.err);
    }
    return run;
}

void check_contains(const char *text, const char *part) {
    CHECK_THAT(strstr(text, part) != NULL, "\"%s\" is missing from \"%s\"", part, text);
}

void check_failed(launched run, int exit_code, const char *message) {
    CHECK_THAT(run.exit_code == exit_code, "exit code %d, not %d: %s", run.exit_code, exit_code,
               run.err);
    check_contains(run.err, message);
    CHECK_THAT(*run.out == '\0', "a failed run printed \"%s\"", run.out);
}

double number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    char *end = NULL;
    double value = found != NULL ? strtod(found + strlen(label), &end) : 0;
    if (found == NULL || end == found + strlen(label)) {
        STOP("no number follows \"%s\" in \"%s\"", label, text);
    }
    return value;
}

void check_printed(const char *text, const double *wanted, int count, double tolerance) {
    for (int index = 0; index < count; index++) {
        char *end = NULL;
        double value = strtod(text, &end);
        if (end == text || *end != '\n') {
            STOP("value %d is missing at \"%s\"", index, text);
        }
        CHECK_BOUND("a value's error", fabs(value - wanted[index]), tolerance);
        text = end + 1;
    }
    CHECK_THAT(*text == '\0', "\"%s\" follows the values", text);
}
