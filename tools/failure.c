#include "tools/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(failure *why, int exit_code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
    why->exit_code = exit_code;
    /* Messages quote files, whose control characters would garble a terminal. */
    for (char *letter = why->message; *letter != '\0'; letter++) {
        if ((unsigned char)*letter < ' ') {
            *letter = *letter == '\t' ? ' ' : '?';
        }
    }
}
