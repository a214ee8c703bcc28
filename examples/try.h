/* Returns a failed call's status to the caller. */
#ifndef KETLA_EXAMPLES_TRY_H
#define KETLA_EXAMPLES_TRY_H

#include <ketla/ketla.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        ketla_status tried = (call);                                                               \
        if (tried != KETLA_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
