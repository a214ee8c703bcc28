/* Cases and checks. Cases nest, and each test is the outermost. A case owns the memory allocated in
 * it, and every failure message lists the labels of the open cases. Not for use from other threads.
 */
#ifndef KETLA_TESTS_CASES_H
#define KETLA_TESTS_CASES_H

#include <stdbool.h>

#include "ketla/types.h"

void begin_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
void end_case(void);

/* Zeroed memory that lasts until the current case ends. */
void *case_allocate(int64_t count, size_t size);

/* Actions run in reverse order, however the case ends. */
void at_end_of_case(void (*action)(void *subject), void *subject);

/* A failed check fails the test but lets it go on, so that one run shows every failing case. */
#define CHECK(condition) CHECK_THAT(condition, "%s is false", #condition)
#define CHECK_THAT(condition, ...) check_that(__FILE__, __LINE__, condition, __VA_ARGS__)
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_BOUND(what, error, bound) check_bound(__FILE__, __LINE__, what, error, bound)

/* Checks a call's status, and that the message of suite_context() contains the text, in any case.
 */
#define CHECK_ERROR(call, status, text) check_error(__FILE__, __LINE__, call, status, text)

/* These end the test. */
#define REQUIRE_OK(call) require_ok(__FILE__, __LINE__, #call, call)
#define STOP(...) (CHECK_THAT(false, __VA_ARGS__), stop_test())

bool check_that(const char *file, int line, bool holds, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected);
bool check_bound(const char *file, int line, const char *what, double error, double bound);
bool check_error(const char *file, int line, ketla_status actual, ketla_status expected,
                 const char *text);
void require_ok(const char *file, int line, const char *call, ketla_status status);
_Noreturn void stop_test(void);

/* For the runner: the count of this test's failed checks, and its normal and its last clean-up. */
int failed_checks(void);
void end_all_cases(void);
void abandon_cases(void);

#endif
