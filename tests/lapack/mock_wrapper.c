/* A library with a C function that has the name of a routine of LAPACK's, and other arguments. */
#include "ketla/types.h"

KETLA_API long dsyevr(char job, int order, double low, double high);

long dsyevr(char job, int order, double low, double high) {
    return job == 'V' ? order * (long)(high - low) : -1;
}
