#include "tests/support/cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/suite.h"

enum { MAX_DEPTH = 12, LABEL_SIZE = 160, MAX_PRINTED_FAILURES = 16 };

typedef struct deferred {
    struct deferred *earlier;
    void (*action)(void *subject);
    void *subject;
} deferred;

static struct {
    char label[LABEL_SIZE];
    deferred *latest;
} cases[MAX_DEPTH];
static int depth;
static int failure_count;
static bool abandoning;

void begin_case(const char *format, ...) {
    if (depth == MAX_DEPTH) {
        STOP("cases nest too deeply");
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cases[depth].label, LABEL_SIZE, format, arguments);
    va_end(arguments);
    depth++;
}

void end_case(void) {
    while (cases[depth - 1].latest != NULL) {
        deferred entry = *cases[depth - 1].latest;
        free(cases[depth - 1].latest);
        cases[depth - 1].latest = entry.earlier;
        entry.action(entry.subject);
    }
    depth--;
}

void end_all_cases(void) {
    while (depth > 0) {
        end_case();
    }
}

void abandon_cases(void) {
    abandoning = true;
    end_all_cases();
    abandoning = false;
    failure_count = 0;
}

void at_end_of_case(void (*action)(void *subject), void *subject) {
    deferred *entry = malloc(sizeof *entry);
    if (entry == NULL) {
        action(subject);
        STOP("the test is out of memory");
    }
    *entry = (deferred){cases[depth - 1].latest, action, subject};
    cases[depth - 1].latest = entry;
}

void *case_allocate(int64_t count, size_t size) {
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (memory == NULL) {
        STOP("the test is out of memory");
    }
    at_end_of_case(free, memory);
    return memory;
}

int failed_checks(void) {
    return failure_count;
}

bool check_that(const char *file, int line, bool holds, const char *format, ...) {
    if (holds || abandoning || ++failure_count > MAX_PRINTED_FAILURES) {
        return holds;
    }
    const char *slash = strrchr(file, '/');
    print_error("%s:%d: [", slash != NULL ? slash + 1 : file, line);
    for (int i = 0; i < depth; i++) {
        print_error("%s%s", i > 0 ? ", " : "", cases[i].label);
    }
    print_error("] ");
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    return false;
}

bool check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected) {
    return check_that(file, line, actual == expected, "%s is %" PRId64 ", not %" PRId64, what,
                      actual, expected);
}

bool check_bound(const char *file, int line, const char *what, double error, double bound) {
    return check_that(file, line, error <= bound, "%s is %.3g, over the bound %.3g", what, error,
                      bound);
}

bool check_error(const char *file, int line, ketla_status actual, ketla_status expected,
                 const char *text) {
    const char *message = actual == KETLA_OK ? "" : ketla_error_message(suite_context());
    return check_that(file, line, actual == expected && strcasestr(message, text) != NULL,
                      "got %s (\"%s\"), not %s with \"%s\"", ketla_status_name(actual), message,
                      ketla_status_name(expected), text);
}

void require_ok(const char *file, int line, const char *call, ketla_status status) {
    if (status != KETLA_OK) {
        check_that(file, line, false, "%.*s gave %s: %s", (int)strcspn(call, "("), call,
                   ketla_status_name(status), ketla_error_message(suite_context()));
        stop_test();
    }
}

void stop_test(void) {
    fail();
    abort();
}
