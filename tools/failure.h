/* Why a command stops. A function that can fail returns false and fills one of these. */
#ifndef KETLA_TOOLS_FAILURE_H
#define KETLA_TOOLS_FAILURE_H

#include <stdbool.h>

enum { EXIT_WRONG_CALL = 2, FAILURE_MESSAGE_SIZE = 4608 };

typedef struct failure {
    int exit_code;
    char message[FAILURE_MESSAGE_SIZE];
} failure;

__attribute__((format(printf, 3, 4))) void failure_set(failure *why, int exit_code,
                                                       const char *format, ...);

/* Both yield false. They are macros so that compilers and analysers can see that. */
#define FAIL(why, ...) (failure_set(why, 1, __VA_ARGS__), false)
#define FAIL_CALL(why, ...) (failure_set(why, EXIT_WRONG_CALL, __VA_ARGS__), false)

#endif
