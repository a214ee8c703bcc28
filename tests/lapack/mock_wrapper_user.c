/* A module that calls mock_wrapper.c. */
#include "ketla/types.h"

long dsyevr(char job, int order, double low, double high);
KETLA_API long use_wrapper(void);

long use_wrapper(void) {
    volatile long spare[32] = {0}; /* the stack from which further arguments would be read */
    return dsyevr('V', 7, 1.0, 4.0) + spare[0];
}
